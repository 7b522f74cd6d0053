using System;
using System.Collections;
using System.ComponentModel;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Threading;

namespace Mockingbird.Core
{
    /// <summary>Starts a program with posix_spawn, for IL2CPP on Linux and macOS.</summary>
    internal sealed class PosixProcess : IProcess
    {
        const int EINTR = 4, SIGKILL = 9, SIGPIPE = 13, SIG_IGN = 1, WNOHANG = 1;
        const int ActionsSize = 256; // posix_spawn_file_actions_t is 80 bytes on Linux, and 8 on macOS
        static readonly UIntPtr FIOCLEX = (UIntPtr)(Launcher.OnMac ? 0x20006601u : 0x5451u);

        readonly int id;
        int? status;

        public Stream Input { get; }
        public Stream Output { get; }
        public Stream Errors { get; }

        public PosixProcess(string program, string[] arguments)
        {
            // As Mono and CoreCLR do. Otherwise a write to a program that has died would end the game.
            signal(SIGPIPE, (IntPtr)SIG_IGN);
            IntPtr[] argv = Texts(arguments.Prepend(program).ToArray());
            IntPtr[] envp = Texts(Environment.GetEnvironmentVariables().Cast<DictionaryEntry>()
                .Select(variable => $"{variable.Key}={variable.Value}").ToArray());
            IntPtr actions = Marshal.AllocHGlobal(ActionsSize);
            posix_spawn_file_actions_init(actions);
            Pipe[] ours = new Pipe[3], theirs = new Pipe[3];
            try
            {
                for (int stream = 0; stream < 3; stream++)
                {
                    var ends = new int[2];
                    if (pipe(ends) != 0) throw new Win32Exception(Marshal.GetLastWin32Error());
                    // No other child may inherit an end. Not fcntl, whose varargs P/Invoke misplaces on Apple silicon.
                    foreach (int end in ends) ioctl(end, FIOCLEX);
                    int childs = stream == 0 ? 0 : 1;
                    (theirs[stream], ours[stream]) = (new Pipe(ends[childs]), new Pipe(ends[1 - childs]));
                    posix_spawn_file_actions_adddup2(actions, ends[childs], stream);
                }
                int error = posix_spawnp(out id, argv[0], actions, IntPtr.Zero, argv, envp);
                if (error != 0) throw new Win32Exception(error, $"posix_spawn gave error {error}.");
                (Input, Output, Errors) = (ours[0], ours[1], ours[2]);
            }
            finally
            {
                foreach (Pipe end in Input == null ? theirs.Concat(ours) : theirs) end?.Dispose();
                foreach (IntPtr text in argv.Concat(envp)) Marshal.FreeCoTaskMem(text);
                posix_spawn_file_actions_destroy(actions);
                Marshal.FreeHGlobal(actions);
            }
        }

        public int? WaitForExit(int milliseconds)
        {
            for (; !HasEnded() && milliseconds > 0; milliseconds -= 5) Thread.Sleep(5);
            return status;
        }

        public void Kill()
        {
            lock (this) // once it has been waited for, its number may be another program's
            {
                if (!HasEnded()) kill(id, SIGKILL);
            }
        }

        public void Dispose() { }

        bool HasEnded()
        {
            lock (this)
            {
                if (status == null && waitpid(id, out int raw, WNOHANG) != 0)
                    status = (raw & 0x7f) == 0 ? (raw >> 8) & 0xff : 128 + (raw & 0x7f);
                return status != null;
            }
        }

        static IntPtr[] Texts(string[] texts) =>
            texts.Select(text => Marshal.StringToCoTaskMemUTF8(text)).Append(IntPtr.Zero).ToArray();

        sealed class Pipe : NativePipe
        {
            readonly int file;

            public Pipe(int file) => this.file = file;

            protected override int Move(ref byte first, int count, bool writing)
            {
                var size = (IntPtr)count;
                while (true)
                {
                    int moved = (int)(writing ? write(file, ref first, size) : read(file, ref first, size));
                    if (moved >= 0 || Marshal.GetLastWin32Error() != EINTR) return moved;
                }
            }

            protected override void Release() => close(file);
        }

        [DllImport("libc", SetLastError = true)] static extern int pipe([Out] int[] ends);
        [DllImport("libc", SetLastError = true)] static extern IntPtr read(int file, ref byte first, IntPtr count);
        [DllImport("libc", SetLastError = true)] static extern IntPtr write(int file, ref byte first, IntPtr count);
        [DllImport("libc")] static extern int close(int file);
        [DllImport("libc")] static extern int ioctl(int file, UIntPtr request);
        [DllImport("libc")] static extern IntPtr signal(int number, IntPtr handler);
        [DllImport("libc")] static extern int kill(int id, int signal);
        [DllImport("libc")] static extern int waitpid(int id, out int status, int options);
        [DllImport("libc")] static extern int posix_spawn_file_actions_init(IntPtr actions);
        [DllImport("libc")] static extern int posix_spawn_file_actions_adddup2(IntPtr actions, int file, int copy);
        [DllImport("libc")] static extern int posix_spawn_file_actions_destroy(IntPtr actions);

        [DllImport("libc")]
        static extern int posix_spawnp(
            out int id, IntPtr program, IntPtr actions, IntPtr attributes, IntPtr[] argv, IntPtr[] envp);
    }
}
