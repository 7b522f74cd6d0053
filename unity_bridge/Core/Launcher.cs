using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text.RegularExpressions;

namespace Mockingbird.Core
{
    /// <summary>How to start a program: usually the mockingbird executable.</summary>
    public sealed class Launcher
    {
        public static readonly bool OnWindows = Path.DirectorySeparatorChar == '\\';

        internal static readonly bool OnMac = RuntimeInformation.IsOSPlatform(OSPlatform.OSX);

        /// <summary>How this platform starts a program with its arguments. Null if it cannot.</summary>
        internal static Func<string, string[], IProcess> Spawn { get; set; }
#if UNITY_5_3_OR_NEWER && !UNITY_EDITOR && !UNITY_STANDALONE && !UNITY_SERVER
            = null;
#elif ENABLE_IL2CPP && !UNITY_EDITOR // where Process.Start is a stub
            = SpawnNatively;
#else
            = (program, arguments) => new ManagedProcess(program, arguments);
#endif

        // Two children started at once can inherit each other's pipes, which then never close.
        static readonly object OneAtATime = new object();

        readonly Func<string> locate;
        readonly string[] firstArguments;

        /// <param name="firstArguments">What goes before the command, such as the path of cli.py.</param>
        public Launcher(string program, params string[] firstArguments) : this(() => program, firstArguments) { }

        /// <param name="locate">Gives the program's path or throws a Problem. It runs off the game's thread.</param>
        public Launcher(Func<string> locate, params string[] firstArguments) =>
            (this.locate, this.firstArguments) = (locate, firstArguments);

        /// <summary>False on phones, consoles and the web, where a game can record but not train.</summary>
        public static bool CanLaunch => Spawn != null;

        /// <summary>Runs a short command and returns what it printed. This waits, so keep it out of a game.</summary>
        public string Run(params string[] arguments)
        {
            using var child = new ChildProcess(this, arguments, () => false);
            return child.ReadAllText();
        }

        /// <summary>Waits for the program to prove that it can serve this package, and returns its version.</summary>
        public string Check()
        {
            string noModel = Path.Combine(Path.GetTempPath(), Guid.NewGuid().ToString());
            using var child = new ChildProcess(this, new[] { "serve", "--model", noModel }, () => false);
            try
            {
                child.AwaitReady();
            }
            catch (InvalidDataException error)
            {
                throw ChildProcess.Foreign(error.Message);
            }
            return Run("--version").Trim();
        }

        internal static IProcess SpawnNatively(string program, string[] arguments) =>
            OnWindows ? new WindowsProcess(program, arguments) : (IProcess)new PosixProcess(program, arguments);

        internal IProcess Start(string[] arguments)
        {
            if (!CanLaunch)
            {
                throw new Problem("cannot_launch", arguments.FirstOrDefault() == "train"
                        ? "This device cannot train AI pilots. Your flights are still recorded."
                        : "AI pilots are not available on this device.",
                    "Only a game on Windows, macOS or Linux can launch a program.");
            }
            string program = locate();
            try
            {
                return Start(program, firstArguments.Concat(arguments).ToArray());
            }
            catch (Exception error) when (error is Win32Exception || error is NotSupportedException)
            {
                string details = $"Starting {program}: {error.Message}";
                if (OnMac && RuntimeInformation.OSArchitecture == Architecture.X64 && File.Exists(program))
                    throw new Problem("cannot_launch", "AI pilots need a Mac with Apple silicon.", details);
                throw new Problem("no_program", "The AI program is missing or blocked. Reinstall the game, and " +
                    "check whether a virus scanner has removed part of it.", details);
            }
        }

        static IProcess Start(string program, string[] arguments)
        {
            try
            {
                lock (OneAtATime) return Spawn(program, arguments);
            }
            catch (Win32Exception) when (!OnWindows && Path.IsPathRooted(program) && File.Exists(program))
            {
                // A game that was built or zipped on Windows has lost its run bits.
                new Launcher("chmod").Run("u+x", program);
                lock (OneAtATime) return Spawn(program, arguments);
            }
        }

        /// <summary>
        /// By Windows' rules, a backslash is special only before a quote. By those that Mono follows elsewhere, it is
        /// special before another backslash too.
        /// </summary>
        internal static string CommandLine(IEnumerable<string> arguments, bool windows) => string.Join(" ",
            arguments.Select(argument => '"' + (windows
                ? Regex.Replace(argument, @"(\\+)(?=""|\z)", "$1$1").Replace("\"", "\\\"")
                : Regex.Replace(argument, @"[\\""]", @"\$0")) + '"'));
    }
}
