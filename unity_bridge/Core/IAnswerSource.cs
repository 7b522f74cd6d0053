using System;

namespace Mockingbird.Core
{
    /// <summary>
    /// Where a Flock's answers come from. A source may answer at once, or later, or skip a question for a newer one.
    /// All of this is used on the game's thread, and events are raised inside Poll.
    /// </summary>
    internal interface IAnswerSource
    {
        event Action<Problem> Failed;
        event Action<Route, int[], string> TooTight;

        bool IsRunning { get; }

        /// <summary>The flock's own, to fill before Ask.</summary>
        Round Question { get; }

        void Ask();

        /// <summary>The newest answer, if it is new. It is the flock's own until the next call.</summary>
        bool TryTake(out Round answer);

        void Poll();

        void Stop();
    }
}
