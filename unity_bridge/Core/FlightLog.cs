using System;
using System.Collections.Concurrent;
using System.Globalization;
using System.IO;

namespace Mockingbird.Core
{
    /// <summary>Records one flight in a new .flight file. A flight with no frames leaves no file.</summary>
    public sealed class FlightLog : Worker
    {
        sealed class Chunk
        {
            public float[] Obs, Controls;
            public byte[] Human;
            public int Frames;
        }

        readonly CourseFolder course;
        readonly int featureCount, controlCount, framesPerChunk;
        readonly ConcurrentQueue<Chunk> full = new ConcurrentQueue<Chunk>(), spare = new ConcurrentQueue<Chunk>();
        readonly Packer packer = new Packer();
        readonly DateTime began = DateTime.UtcNow;
        readonly bool byPilot;
        Chunk filling;
        long frames;
        string ending = "quit";

        public string Path { get; }

        /// <summary>Seconds from one frame to the next.</summary>
        public float Tick { get; }

        /// <summary>False once the flight has ended.</summary>
        public bool IsOpen => !Stopping;

        /// <summary>A pilot's flight that is given up within its first chunk teaches nothing, and is dropped.</summary>
        internal bool IsKept => !byPilot || frames >= framesPerChunk || (frames > 0 && ending == "crash");

        public FlightLog(CourseFolder course, float tick) : this(course, tick, null) { }

        /// <param name="model">The model whose own flight this is, or null for the player's.</param>
        internal FlightLog(CourseFolder course, float tick, long? model)
        {
            Game.Require(tick >= 1e-4f && tick <= 60, "The physics tick must be from 0.0001 to 60 seconds.");
            (this.course, Tick, byPilot) = (course, tick, model != null);
            (featureCount, controlCount) = (course.Game.Features.Count, course.Game.Controls.Count);
            framesPerChunk = Math.Max((int)Math.Round(1 / tick), 1);
            filling = NewChunk();
            spare.Enqueue(NewChunk());
            string time = began.ToString("yyyyMMdd-HHmmss-fff", CultureInfo.InvariantCulture);
            string name = $"{time}-{Guid.NewGuid().ToString().Substring(0, 8)}";
            if (byPilot) name += $"{PilotFlights.Mark}{model}";
            Path = System.IO.Path.Combine(Folder, $"{name}.flight");
            if (HasThreads) Start();
        }

        /// <summary>One frame: what the player saw, and the controls applied from then until the next frame.</summary>
        /// <param name="human">False where a pilot was flying. Such frames teach physics, but not what to do.</param>
        public void Add(ReadOnlySpan<float> features, ReadOnlySpan<float> controls, bool human = true)
        {
            if (features.Length != featureCount || controls.Length != controlCount)
                throw new ArgumentException($"A frame has {featureCount} features and {controlCount} controls.");
            if (Stopping || !IsRunning) return;
            features.CopyTo(filling.Obs.AsSpan(filling.Frames * featureCount));
            controls.CopyTo(filling.Controls.AsSpan(filling.Frames * controlCount));
            filling.Human[filling.Frames++] = (byte)(human ? 1 : 0);
            if (++frames * Tick >= PilotFlights.MostSeconds && byPilot) Stop();
            if (Stopping || filling.Frames < framesPerChunk) return;
            // The writer looks in four times a second, so the game's thread need not spend a system call on waking it.
            full.Enqueue(filling);
            if (!spare.TryDequeue(out filling)) filling = NewChunk(); // only while the disk is behind
        }

        /// <summary>Ends the flight as a crash, so that training does not copy its last seconds.</summary>
        public void Crash()
        {
            if (!Stopping) ending = "crash";
            Stop();
        }

        public override void Stop()
        {
            if (Stopping) return;
            if (filling.Frames > 0 && IsKept) full.Enqueue(filling);
            base.Stop();
            if (!HasThreads) Start(); // the whole flight is written now
        }

        string Folder => byPilot ? course.PilotFlights : course.Flights;

        Chunk NewChunk() => new Chunk
        {
            Obs = new float[framesPerChunk * featureCount],
            Controls = new float[framesPerChunk * controlCount],
            Human = new byte[framesPerChunk],
        };

        private protected override void Work() => Problem.WritingTo(Folder, () =>
        {
            if (!NextChunk(out Chunk chunk)) return;
            Directory.CreateDirectory(Folder);
            using var file = new FileStream(Path, FileMode.CreateNew, FileAccess.Write, FileShare.Read);
            if (byPilot) PilotFlights.Prune(Folder);
            PackHeader();
            do
            {
                Pack(chunk);
                WritePacked(file);
                chunk.Frames = 0;
                spare.Enqueue(chunk);
            } while (NextChunk(out chunk));
            packer.Map(1).Text("end").Text(ending);
            WritePacked(file);
        });

        bool NextChunk(out Chunk chunk)
        {
            while (!Stopping && full.IsEmpty) Rest();
            return full.TryDequeue(out chunk);
        }

        void PackHeader()
        {
            Game game = course.Game;
            packer.Map(6 + (game.Scale == null ? 0 : 1) + (game.IsBuiltIn ? 0 : 2) + (course.Revision == "" ? 0 : 1))
                .Text("format").Text("mockingbird-flight").Text("version").Whole(1)
                .Text("game").Text(game.Name).Text("tick").Number(Tick);
            game.Scale?.PackField(packer);
            packer.Text("course").Text(course.Name);
            if (!game.IsBuiltIn) game.PackFields(packer);
            if (course.Revision != "") packer.Text("revision").Text(course.Revision);
            packer.Text("recorded").Double((began - DateTime.UnixEpoch).TotalSeconds);
        }

        void Pack(Chunk chunk)
        {
            bool withPilot = Array.IndexOf(chunk.Human, (byte)0, 0, chunk.Frames) >= 0;
            packer.Map(withPilot ? 3 : 2)
                .Text("obs").Floats(chunk.Obs.AsSpan(0, chunk.Frames * featureCount))
                .Text("controls").Floats(chunk.Controls.AsSpan(0, chunk.Frames * controlCount));
            if (withPilot) packer.Text("human").Bytes(chunk.Human.AsSpan(0, chunk.Frames));
        }

        void WritePacked(Stream file)
        {
            file.Write(packer.Buffer, 0, packer.Length);
            file.Flush();
            packer.Clear();
        }
    }
}
