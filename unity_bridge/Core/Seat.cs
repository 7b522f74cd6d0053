namespace Mockingbird.Core
{
    /// <summary>One plane's place in a Flock.</summary>
    public sealed class Seat
    {
        /// <summary>They hold until you change them. All but Model are for vehicle games.</summary>
        public Orders Orders = Orders.None;

        float lapsBeforeRestart;
        long restarts;

        /// <summary>Fill these before each Flock.Send.</summary>
        public float[] Features { get; }

        /// <summary>What the pilot last chose. They are held until a newer reply comes, or is overdue.</summary>
        public float[] Controls { get; }

        /// <summary>False from spawning until the first reply.</summary>
        public bool HasControls { get; internal set; }

        /// <summary>
        /// 1 is random, e is as learned, and more is more decisive. Below 1, the model's own is used.
        /// </summary>
        public float Obedience { get; set; }

        /// <summary>Whether Controls is the mean of what the pilot might do, rather than the action drawn.</summary>
        public bool Smooth { get; set; }

        /// <summary>The laps done since it spawned, with the fraction, while the flock counts laps.</summary>
        public float Progress { get; private set; }

        internal int Number { get; }

        /// <summary>0 until the flock gives it a number that no other life has had.</summary>
        internal long Life { get; set; }

        internal Seat(int number, Game game) =>
            (Number, Features, Controls) = (number, new float[game.Features.Count], new float[game.Controls.Count]);

        /// <summary>
        /// Call when the plane respawns. Its pilot forgets its route, and replies on their way are ignored.
        /// </summary>
        public void Reset() => (Life, HasControls, Progress, lapsBeforeRestart) = (0, false, 0, 0);

        /// <summary>A source that restarts counts from 0 again, but the race goes on.</summary>
        internal void Advance(float laps, long restarts)
        {
            if (restarts != this.restarts) (lapsBeforeRestart, this.restarts) = (Progress, restarts);
            Progress = lapsBeforeRestart + laps;
        }
    }
}
