using System;
using System.ComponentModel;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;

namespace Mockingbird.Core
{
    /// <summary>Starts a program with CreateProcessW, for IL2CPP on Windows.</summary>
    internal sealed class WindowsProcess : IProcess
    {
        const int HANDLE_FLAG_INHERIT = 1, STARTF_USESTDHANDLES = 0x100, CREATE_NO_WINDOW = 0x08000000;
        const int PipeSize = 1 << 16;

        IntPtr handle;

        public Stream Input { get; }
        public Stream Output { get; }
        public Stream Errors { get; }

        public WindowsProcess(string program, string[] arguments)
        {
            Pipe[] ours = new Pipe[3], theirs = new Pipe[3];
            try
            {
                for (int stream = 0; stream < 3; stream++)
                {
                    Must(CreatePipe(out IntPtr reading, out IntPtr writing, IntPtr.Zero, PipeSize));
                    theirs[stream] = new Pipe(stream == 0 ? reading : writing);
                    ours[stream] = new Pipe(stream == 0 ? writing : reading);
                    Must(SetHandleInformation(theirs[stream].Handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT));
                }
                var startup = new StartupInfo
                {
                    Size = Marshal.SizeOf<StartupInfo>(), Flags = STARTF_USESTDHANDLES,
                    Input = theirs[0].Handle, Output = theirs[1].Handle, Errors = theirs[2].Handle,
                };
                char[] line = $"{Launcher.CommandLine(arguments.Prepend(program), windows: true)}\0".ToCharArray();
                Must(CreateProcessW(IntPtr.Zero, line, IntPtr.Zero, IntPtr.Zero, inheritHandles: true,
                    CREATE_NO_WINDOW, IntPtr.Zero, IntPtr.Zero, ref startup, out ProcessInformation started));
                CloseHandle(started.Thread);
                (handle, Input, Output, Errors) = (started.Process, ours[0], ours[1], ours[2]);
            }
            finally
            {
                foreach (Pipe end in Input == null ? theirs.Concat(ours) : theirs) end?.Dispose();
            }
        }

        public int? WaitForExit(int milliseconds) =>
            WaitForSingleObject(handle, milliseconds) == 0 && GetExitCodeProcess(handle, out int status)
                ? status
                : (int?)null;

        public void Kill()
        {
            lock (this) TerminateProcess(handle, -1);
        }

        public void Dispose()
        {
            lock (this) // once it is closed, the handle may be another program's
            {
                CloseHandle(handle);
                handle = IntPtr.Zero;
            }
        }

        static void Must(bool succeeded)
        {
            if (!succeeded) throw new Win32Exception(Marshal.GetLastWin32Error());
        }

        sealed class Pipe : NativePipe
        {
            public readonly IntPtr Handle;

            public Pipe(IntPtr handle) => Handle = handle;

            protected override int Move(ref byte first, int count, bool writing)
            {
                int moved;
                while (writing
                           ? WriteFile(Handle, ref first, count, out moved, IntPtr.Zero)
                           : ReadFile(Handle, ref first, count, out moved, IntPtr.Zero))
                {
                    if (moved > 0) return moved; // an empty write by the program is not the end of its output
                }
                return 0;
            }

            protected override void Release() => CloseHandle(Handle);
        }

        [StructLayout(LayoutKind.Sequential)]
        struct StartupInfo
        {
            public int Size;
            public IntPtr Reserved, Desktop, Title;
            public int X, Y, Width, Height, Columns, Rows, Fill, Flags;
            public short ShowWindow, Reserved2;
            public IntPtr Reserved3, Input, Output, Errors;
        }

        [StructLayout(LayoutKind.Sequential)]
        struct ProcessInformation
        {
            public IntPtr Process, Thread;
            public int ProcessId, ThreadId;
        }

        [DllImport("kernel32", SetLastError = true, CharSet = CharSet.Unicode)]
        static extern bool CreateProcessW(
            IntPtr program, char[] line, IntPtr processSecurity, IntPtr threadSecurity, bool inheritHandles, int flags,
            IntPtr environment, IntPtr folder, ref StartupInfo startup, out ProcessInformation started);

        [DllImport("kernel32", SetLastError = true)]
        static extern bool CreatePipe(out IntPtr reading, out IntPtr writing, IntPtr security, int size);

        [DllImport("kernel32", SetLastError = true)]
        static extern bool SetHandleInformation(IntPtr handle, int mask, int flags);

        [DllImport("kernel32")]
        static extern bool ReadFile(IntPtr file, ref byte first, int count, out int moved, IntPtr overlapped);

        [DllImport("kernel32")]
        static extern bool WriteFile(IntPtr file, ref byte first, int count, out int moved, IntPtr overlapped);

        [DllImport("kernel32")] static extern int WaitForSingleObject(IntPtr handle, int milliseconds);
        [DllImport("kernel32")] static extern bool GetExitCodeProcess(IntPtr process, out int status);
        [DllImport("kernel32")] static extern bool TerminateProcess(IntPtr process, int status);
        [DllImport("kernel32")] static extern bool CloseHandle(IntPtr handle);
    }
}
