using System;
using System.IO;
using Mockingbird.Core.Runtime;

namespace Mockingbird.Core
{
    public static class PilotFile
    {
        /// <summary>The bytes of a `.pilot` file. Throws a Problem unless it can be flown inside the game.</summary>
        public static byte[] Read(string path)
        {
            byte[] file = Bytes(path);
            Pilot.Read(file, path);
            return file;
        }

        internal static byte[] Bytes(string path)
        {
            try
            {
                long size = new FileInfo(path).Length;
                Pilot.CheckSize(size, path);
                if (size == 0) return Array.Empty<byte>(); // as a named pipe has, which would hang if it were opened
                // Shared, so that on Windows the trainer can still prune it.
                using var file = new BinaryReader(
                    new FileStream(path, FileMode.Open, FileAccess.Read, FileShare.ReadWrite | FileShare.Delete));
                return file.ReadBytes((int)size);
            }
            catch (Exception error) when (error is IOException or UnauthorizedAccessException)
            {
                throw new Problem("unreadable", $"{path} cannot be read. Check who may open it.", error.Message);
            }
        }
    }
}
