using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Numerics;
using System.Threading;
using Mockingbird.Core;
using static Mockingbird.Tests.Runner;

namespace Mockingbird.Tests
{
    /// <summary>A small flight model with no engine behind it: a quick monoplane whose controls lag a little.</summary>
    sealed class Monoplane
    {
        public const float Tick = 0.02f, Radius = 320, Height = 70;

        public Vector3 Position, Velocity, Spin;
        public Quaternion Rotation;
        public readonly float[] Controls = { 0.7f, 0, 0, 0 };
        Vector3 surfaces;

        /// <summary>Radians flown around the centre.</summary>
        public float Travelled { get; private set; }

        public float OffTheLap => MathF.Sqrt(MathF.Pow(Flat.Length() - Radius, 2) + MathF.Pow(Position.Y - Height, 2));

        Vector2 Flat => new Vector2(Position.X, Position.Z);

        public Monoplane(Vector3 offset) => (Position, Velocity, Rotation) =
            (new Vector3(-Radius, Height, 0) + offset, new Vector3(0, 0, 48), Quaternion.Identity);

        public void Observe(float[] features)
        {
            FlightFeatures.Write(features, Position, Rotation, Velocity, Spin, GoldenScale);
            if (features.Length > FlightFeatures.Count) features[FlightFeatures.Count] = Position.Y / 100; // an altimeter
        }

        public void Advance()
        {
            Quaternion toLocal = Quaternion.Conjugate(Rotation);
            Vector3 air = Vector3.Transform(Velocity, toLocal);
            surfaces += (new Vector3(-Controls[1], Controls[3], -Controls[2]) - surfaces) * (Tick / 0.06f);
            Vector3 force = -new Vector3(0.01f, 0.07f, 0.004f) * air * air.Length() + Vector3.UnitZ * 15 * Controls[0];
            Vector3 torque = new Vector3(4, 1.5f, 7) * surfaces + new Vector3(-0.1f * air.Y, 0.35f * air.X, 0);
            Spin += (Vector3.Transform(torque, Rotation) - 4.5f * Spin) * Tick;
            Velocity += (Vector3.Transform(force, Rotation) - 9.81f * Vector3.UnitY) * Tick;
            Position += Velocity * Tick;
            Rotation = Quaternion.Normalize(new Quaternion(Spin * (Tick / 2), 1) * Rotation);
            Travelled += (Position.Z * Velocity.X - Position.X * Velocity.Z) / Flat.LengthSquared() * Tick;
        }
    }

    /// <summary>A scripted player who circles the origin clockwise, and wanders a little.</summary>
    static class ScriptedPlayer
    {
        public static (float pitch, float roll) Stick(
            Vector3 position, Quaternion rotation, Vector3 velocity, float radius, float height, float time)
        {
            Vector3 outward = Vector3.Normalize(new Vector3(position.X, 0, position.Z));
            float wide = Vector3.Dot(position, outward) - radius + 6 * MathF.Sin(0.4f * time);
            float low = height - position.Y + 4 * MathF.Sin(0.3f * time);
            float inward = velocity.LengthSquared() / radius + 0.15f * wide + 0.6f * Vector3.Dot(velocity, outward);
            float wantedBank = Math.Clamp(MathF.Atan2(inward, 9.81f), -1, 1);
            float bank = MathF.Asin(-Vector3.Transform(Vector3.UnitX, rotation).Y);
            float pitch = 0.15f + 0.03f * low - 0.07f * velocity.Y + 0.05f * MathF.Sin(2.3f * time);
            return (Math.Clamp(pitch, -1, 1), Math.Clamp(1.5f * (wantedBank - bank) + 0.1f * MathF.Sin(3.1f * time), -1, 1));
        }
    }

    /// <summary>The whole job with the core alone: record, train, and fly while a retraining swaps the model.</summary>
    static class Airfield
    {
        sealed class Squadron
        {
            public readonly Flock Flock;
            public readonly List<(Monoplane plane, Seat seat)> Planes = new List<(Monoplane, Seat)>();
            public readonly List<Problem> Problems;
            public bool TickLate;
            public float Furthest;

            public Squadron(bool served)
            {
                Flock = served ? new Flock(Real, Course.Game, Course.Model) : new Flock(Course.Game, Course.Model);
                var random = new Random(1);
                float Within(float metres) => metres * (2 * (float)random.NextDouble() - 1);
                for (int number = 0; number < 32; number++)
                {
                    Planes.Add((new Monoplane(new Vector3(Within(8), Within(8), 2 * number)), Flock.Join()));
                    Planes[number].seat.Smooth = number % 2 == 1;
                }
                Problems = ProblemsOf(Flock);
            }

            /// <summary>Waiting for each reply makes its lateness exact, however busy the machine is.</summary>
            public void Tick()
            {
                foreach (var (plane, seat) in Planes) plane.Observe(seat.Features);
                Flock.Send();
                if (!TickLate) AwaitAnswer(Flock);
                foreach (var (plane, seat) in Planes)
                {
                    if (seat.HasControls) seat.Controls.CopyTo(plane.Controls, 0);
                    plane.Advance();
                    Furthest = Math.Max(Furthest, plane.OffTheLap);
                }
                AwaitAnswer(Flock);
            }

            public void Judge(int ticks)
            {
                float laps = Planes.Min(each => each.plane.Travelled) / (2 * MathF.PI), seconds = ticks * Monoplane.Tick;
                Console.WriteLine($"Late: {TickLate}. {laps:F1} laps in {seconds:F0} s, within {Furthest:F0} m of the lap.");
                Same(Array.Empty<Problem>(), Problems);
                Check(Furthest < 50 && laps > seconds / 50, "a plane strayed or dawdled");
            }
        }

        public static CourseFolder Course { get; private set; } = NewCourse(Flight);

        public static float RecordALap(float time)
        {
            var (plane, features, furthest) = (new Monoplane(Vector3.Zero), new float[Course.Game.Features.Count], 0f);
            using var log = new FlightLog(Course, Monoplane.Tick);
            for (; plane.Travelled < 1.05f * 2 * MathF.PI; time += Monoplane.Tick)
            {
                (plane.Controls[1], plane.Controls[2]) =
                    ScriptedPlayer.Stick(plane.Position, plane.Rotation, plane.Velocity, Monoplane.Radius, Monoplane.Height, time);
                plane.Observe(features);
                log.Add(features, plane.Controls);
                plane.Advance();
                furthest = Math.Max(furthest, plane.OffTheLap);
                Check(furthest < 30, $"the scripted player strayed to {plane.Position} at {plane.Velocity}");
            }
            return furthest;
        }

        public static Training Train()
        {
            var training = new Training(Real, Course);
            training.Failed += problem => throw problem;
            return training;
        }

        /// <summary>For pytest to run once. Other tests find its folder in TRAINED_COURSE.</summary>
        public static void RecordAndTrain()
        {
            Console.WriteLine($"The scripted player kept within {RecordALap(0):F0} m of the lap.");
            Finish(Train());
        }

        public static void CopyTheTrainedCourse()
        {
            foreach (string file in Directory.GetFiles(InGameTests.Trained, "*", SearchOption.AllDirectories))
            {
                string copy = Course.Root + file.Substring(InGameTests.Trained.Length);
                Directory.CreateDirectory(Path.GetDirectoryName(copy));
                File.Copy(file, copy);
            }
        }

        [Test] public static void OneLapKeeps32PlanesFlyingThroughARetrainingInTheGameAndWithLateReplies()
        {
            CopyTheTrainedCourse();

            Squadron[] squadrons = { new Squadron(served: false), new Squadron(served: true) { TickLate = true } };
            foreach (Squadron squadron in squadrons) squadron.Tick();
            long? first = squadrons[0].Flock.Model;
            RecordALap(100);
            Training retraining = Train();
            int ticks = 0;
            for (int sinceSwap = 0, overdue = 0; ticks < 6000 || sinceSwap < 3000; ticks++)
            {
                foreach (Squadron squadron in squadrons) squadron.Tick();
                retraining.Poll();
                if (squadrons.All(squadron => squadron.Flock.Model > first)) sinceSwap++;
                else Thread.Sleep(10); // leaves the trainer some time
                Check(retraining.IsRunning || sinceSwap > 0 || overdue++ < 3000, "the new model was never served");
            }

            Console.WriteLine($"Model {first} gave way to model {squadrons[0].Flock.Model}.");
            foreach (Squadron squadron in squadrons) squadron.Judge(ticks);
        }

        [Test] public static void AFlightGameWithAFeatureOfItsOwnFliesToo()
        {
            Course = NewCourse(Game.Flight(GoldenScale, "canyon", new Feature("altimeter")));
            RecordALap(0);
            Finish(Train());
            var squadron = new Squadron(served: true) { TickLate = true };
            for (int tick = 0; tick < 2500; tick++) squadron.Tick();
            squadron.Judge(2500);
        }
    }
}
