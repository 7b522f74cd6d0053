using System;
using System.Diagnostics;
using System.IO;
using System.Text;

namespace Mockingbird.Core
{
    /// <summary>Starts a program with .NET's Process, which works on Mono and CoreCLR.</summary>
    internal sealed class ManagedProcess : IProcess
    {
        // CoreCLR splits a command line by Windows' rules on every system, and Mono only on Windows.
        static readonly bool WindowsRules = Launcher.OnWindows || Type.GetType("Mono.Runtime") == null;

        readonly Process process;

        public Stream Input => process.StandardInput.BaseStream;
        public Stream Output => process.StandardOutput.BaseStream;
        public Stream Errors => process.StandardError.BaseStream;

        public ManagedProcess(string program, string[] arguments) => process = Process.Start(
            new ProcessStartInfo(program, Launcher.CommandLine(arguments, WindowsRules)) // Mono ignores ArgumentList
            {
                UseShellExecute = false,
                CreateNoWindow = true,
                RedirectStandardInput = true,
                RedirectStandardOutput = true,
                RedirectStandardError = true,
                // With Encoding.UTF8, Mono would write a byte-order mark before the first message.
                StandardInputEncoding = new UTF8Encoding(false),
            });

        public int? WaitForExit(int milliseconds) => process.WaitForExit(milliseconds) ? process.ExitCode : (int?)null;

        public void Kill() => process.Kill();

        public void Dispose() => process.Dispose();
    }
}
