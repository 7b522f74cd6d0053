using System;
using System.IO;

namespace Mockingbird.Core
{
    /// <summary>A program that has been started. Its streams block, and whoever uses one closes it.</summary>
    internal interface IProcess : IDisposable
    {
        Stream Input { get; }
        Stream Output { get; }
        Stream Errors { get; }

        /// <summary>Its exit status, or null if it is still running after that long.</summary>
        int? WaitForExit(int milliseconds);

        /// <summary>Any thread may call this, even after the program has ended.</summary>
        void Kill();
    }
}
