using System;
using System.Collections.Concurrent;
using System.ComponentModel;
using System.IO;
using System.Linq;
using System.Text;
using System.Threading;

namespace Mockingbird.Core
{
    /// <summary>
    /// A running program and its pipes. Its calls block, so only a Worker's thread makes them. A guard thread bounds
    /// each by killing a program that is overdue. If the game dies, the program sees its stdin close and ends.
    /// </summary>
    internal sealed class ChildProcess : IDisposable
    {
        public const int Protocol = 1;
        const int SecondsToStart = 120; // a virus scanner may read all of a new build first
        const int SecondsToSave = 5;
        const int LooksPerSecond = 20;
        const int StderrKept = 4000;

        static readonly ConcurrentDictionary<ChildProcess, bool> Alive = new ConcurrentDictionary<ChildProcess, bool>();

        readonly IProcess process;
        readonly Stream input, stdout;
        readonly Frames output;
        readonly Thread drain;
        readonly StringBuilder stderr = new StringBuilder();
        readonly Func<bool> shouldStop;
        // Counted, not timed, so that a laptop's sleep or a debugger's pause is not held against the program.
        int looksLeft = int.MaxValue;
        volatile bool overdue, disposed;

        public ChildProcess(Launcher launcher, string[] arguments, Func<bool> shouldStop)
        {
            this.shouldStop = shouldStop;
            process = launcher.Start(arguments);
            Alive[this] = true;
            (input, stdout) = (process.Input, process.Output);
            output = new Frames(stdout);
            drain = Background(DrainStderr);
            Background(Guard);
        }

        public static void KillAll()
        {
            foreach (ChildProcess child in Alive.Keys) child.Kill();
        }

        public static Problem Foreign(string details) =>
            new Problem("wrong_program", "The AI program does not belong with this game. Reinstall the game.", details);

        /// <summary>Reads the first message.</summary>
        public Value AwaitReady()
        {
            Allow(SecondsToStart);
            Value ready = Receive();
            if (ready["type"].Is("error")) throw Problem.From(ready);
            if (!ready["type"].Is("ready")) throw Foreign("Its first message was not `ready`.");
            double protocol = ready["protocol"].Number;
            if (protocol != Protocol) throw Foreign($"It speaks protocol {protocol}, and this package {Protocol}.");
            return ready;
        }

        /// <summary>Sends a request, and reads its reply.</summary>
        public Value Ask(Packer request, int seconds)
        {
            Allow(seconds);
            // If the program has gone, reading finds out why.
            lock (input)
            {
                try
                {
                    Frames.Write(input, request);
                }
                catch (Exception error) when (IsGone(error)) { }
            }
            return Receive();
        }

        /// <summary>The next message, good until the next call. If the program has ended, this throws why.</summary>
        public Value Receive()
        {
            Value message = output.Read();
            Interlocked.Exchange(ref looksLeft, int.MaxValue);
            return message.IsNil ? throw Ending() : message;
        }

        public void ThrowIfEnded()
        {
            // The end of stderr is asked about first, because asking the process allocates.
            if (!drain.IsAlive && process.WaitForExit(0) != null) throw Ending();
        }

        public string ReadAllText()
        {
            Allow(10 * 60);
            CloseInput();
            string text = new StreamReader(stdout).ReadToEnd();
            return WaitForExit() == 0 ? text : throw Ending();
        }

        public void Dispose()
        {
            CloseInput();
            WaitForExit();
            disposed = true;
            Alive.TryRemove(this, out _);
            stdout.Dispose();
            process.Dispose();
        }

        void Allow(int seconds) => Interlocked.Exchange(ref looksLeft, seconds * LooksPerSecond);

        Problem Ending()
        {
            int? status = WaitForExit();
            string said;
            lock (stderr) said = stderr.ToString().Trim();
            if (overdue) return new Problem("hung", "The AI stopped answering.", said);
            // Status 1 comes with a sentence that names the cause and the cure, unless it comes with a traceback.
            if (status == 1 && said != "" && !said.Contains("  File \""))
                return new Problem("ended", said.Split('\n').Last(), said);
            return new Problem("ended", "The AI stopped unexpectedly.", $"Exit status {status}. {said}");
        }

        int? WaitForExit()
        {
            if (process.WaitForExit(1000 * SecondsToSave) == null) Kill();
            drain.Join(1000);
            return process.WaitForExit(1000);
        }

        /// <summary>A program blocks for ever on a full pipe that nobody reads.</summary>
        void DrainStderr()
        {
            var block = new char[1024];
            Quietly(() =>
            {
                using var reader = new StreamReader(process.Errors);
                for (int count; (count = reader.Read(block, 0, block.Length)) > 0;)
                {
                    lock (stderr) stderr.Append(block, 0, count).Remove(0, Math.Max(stderr.Length - StderrKept, 0));
                }
            });
        }

        void Guard()
        {
            for (int looksToSave = SecondsToSave * LooksPerSecond; !disposed; Thread.Sleep(1000 / LooksPerSecond))
            {
                if (Interlocked.Decrement(ref looksLeft) < 0) overdue = true;
                if (shouldStop())
                {
                    CloseInput();
                    looksToSave--;
                }
                if (overdue || looksToSave < 0) Kill();
            }
        }

        /// <summary>Every command takes this to mean "save and end". It must not wait behind a blocked write.</summary>
        void CloseInput()
        {
            if (!Monitor.TryEnter(input)) return;
            Quietly(input.Dispose);
            Monitor.Exit(input);
        }

        void Kill() => Quietly(process.Kill);

        static void Quietly(Action onPipeOrProcess)
        {
            try
            {
                onPipeOrProcess();
            }
            catch (Exception error) when (IsGone(error)) { }
        }

        static bool IsGone(Exception error) => error is IOException or InvalidOperationException or Win32Exception;

        static Thread Background(ThreadStart work)
        {
            var thread = new Thread(work) { IsBackground = true, Name = "Mockingbird pipe" };
            thread.Start();
            return thread;
        }
    }
}
