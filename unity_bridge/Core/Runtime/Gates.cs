using System;
using System.Collections.Generic;
using System.Numerics;
using static Mockingbird.Core.Runtime.Lines;
using static Mockingbird.Core.Runtime.Maths;
using static Mockingbird.Core.Runtime.Spline;

namespace Mockingbird.Core.Runtime
{
    /// <summary>Lines to follow: the player's own, or those through the gates of a Core.Route.</summary>
    internal sealed class Route
    {
        public Lines Lines;
        public int Serial; // 0 for the player's own
        public float[] Room; // by waypoint, or null
        public bool Parks;
        public int[] Tight = Array.Empty<int>();
    }

    /// <summary>From a course's gates to lines, taken at the speeds that the player would choose.</summary>
    internal static class Gates
    {
        public const int LONGEST_SECONDS = 10 * 3600;
        const double LEAD_IN = 3.0;
        const int CIRCLE = 12;
        const int WRAP = 400;
        const int LANDMARK_SPACING = 5;
        const double WEAVE_SECONDS = 3.0, MOST_WEAVE = 0.15;
        const double NARROWING = 0.2;

        /// <summary>Null if it is too long.</summary>
        public static Route RouteThrough(Core.Route gates, Follower follower, float unit)
        {
            Envelope envelope = follower.Envelope;
            int count = gates.Points.Length, first = gates.Closed ? 0 : 1;
            Point[] points =
                Array.ConvertAll(gates.Points, point => new Point(point.X, point.Y, point.Z) * (1.0 / unit));
            bool closed = gates.Closed, circles = !closed && envelope.Slowest > 0;
            var spline =
                new Spline(closed ? Make(count + 1, k => points[k % count]) : WithEnds(points, envelope), closed);
            double end = spline.Knots[spline.Knots.Length - 1];
            if (!(end < LONGEST_SECONDS * envelope.Cruise)) return null;
            double[] gateKnots = Make(count + (closed ? 1 : 0), gate => spline.Knots[first + gate]);
            double start = gateKnots[0], finish = gateKnots[gateKnots.Length - 1];

            int last = Math.Max((int)(end / (Speeds.SAMPLE_SECONDS * envelope.Cruise)), 16) - 1;
            double[] rough = Make(last + 1, k => end * k / last);
            double[] gone = Totals(last, k => (spline.At(rough[k + 1]) - spline.At(rough[k])).Length);
            double spacing = gone[last] / last;
            double[] knots = Make(last + 1, k => Interp(k * spacing, gone, rough));
            Point[] samples = Array.ConvertAll(knots, spline.At);
            if (envelope.Climbing == 0) samples = Array.ConvertAll(samples, sample => new Point(sample.X, 0, sample.Z));
            int kept = closed ? WRAP : 0;
            double[] curvature = Speeds.Bends(
                closed ? Make(last + 2 * WRAP, k => samples[(k + WRAP * (last - 1)) % last]) : samples, spacing);
            double[] profile = Speeds.SpeedProfile(envelope, curvature, spacing, stops: !closed && !circles);
            double[] speed = Make(last + 1, k => profile[kept + k]);

            double[] time = Totals(last, k => 2 * spacing / (speed[k] + speed[k + 1]));
            if (!(time[last] < 2 * LONGEST_SECONDS)) return null; // or a damaged envelope could fill the memory
            int beats = Math.Max((int)Math.Round(time[last] / STEP), 4);
            double[] beat = Make(beats + (closed ? 0 : 1), k => time[last] * k / beats);
            double[] at = Array.ConvertAll(beat, each => Interp(each, time, knots));
            int[] following = Make(at.Length, k => k + 1);
            following[at.Length - 1] = closed ? 0 : !circles ? at.Length - 1 : Math.Min(
                Array.FindIndex(at, knot => knot >= spline.Knots[spline.Knots.Length - 1 - CIRCLE]) + 1, at.Length - 1);
            float[] phase = Array.ConvertAll(at, knot => Clip((float)((knot - start) / (finish - start)), 0, 1));

            var tight = new List<int>();
            double[] numbers = Make(gateKnots.Length, gate => (double)gate);
            for (int k = 0; k <= last; k++)
            {
                if (!(curvature[kept + k] * envelope.Tightest > 1 && knots[k] >= start && knots[k] <= finish)) continue;
                int gate = (int)Math.Round(Interp(knots[k], gateKnots, numbers)) % count;
                if (!tight.Contains(gate)) tight.Insert(gate == 0 ? 0 : tight.Count, gate);
            }
            float[] room = null;
            if (gates.Room.Length > 0)
            {
                double[] given = Make(gateKnots.Length, gate => (double)gates.Room[gate % count] / unit);
                room = Array.ConvertAll(at, knot => (float)Interp(knot, gateKnots, given));
                Narrow(room, (float)(NARROWING * envelope.Margin * STEP), closed);
            }

            Point[] position = Array.ConvertAll(at, spline.At);
            Vector3[] way = Make(at.Length, k => (spline.At(at[k] + 0.01 * spacing) - position[k]).Unit.Single);
            var (places, velocities) =
                Woven(envelope, position, way, Make(at.Length, k => Interp(beat[k], time, speed)), room);
            Lines lines = LinesOf(follower, places, velocities, following, phase);
            return new Route
            {
                Lines = lines, Serial = gates.Serial, Room = room, Tight = tight.ToArray(),
                Parks = !(closed || circles || envelope.Climbing > 0),
            };
        }

        static Point[] WithEnds(Point[] points, Envelope envelope)
        {
            Point wayIn = points[0] - (points[1] - points[0]).Unit * (LEAD_IN * envelope.Cruise);
            Point last = points[points.Length - 1], step = last - points[points.Length - 2];
            Point ahead = new Point(step.X, 0, step.Z + 1e-9 * envelope.Cruise).Unit;
            double radius = 1.3 * envelope.Cruise * envelope.Cruise / envelope.Turning;
            Point Circle(double angle) =>
                last + (ahead * (0.5 + Math.Sin(angle))
                    + new Point(ahead.Z, 0, -ahead.X) * (1 - Math.Cos(angle))) * radius;
            return Make(1 + points.Length + (envelope.Slowest > 0 ? 2 * CIRCLE + 1 : 0), k =>
                k == 0 ? wayIn : k <= points.Length ? points[k - 1]
                    : Circle((k - 1 - points.Length) * 2 * Math.PI / CIRCLE));
        }

        static void Narrow(float[] room, float rate, bool closed)
        {
            for (int k = room.Length * (closed ? 2 : 1) - 2; k >= 0; k--)
                room[k % room.Length] = Min(room[k % room.Length], room[(k + 1) % room.Length] + rate);
        }

        static (Vector3[], Vector3[]) Woven(Envelope envelope, Point[] position, Vector3[] way, double[] speed,
            float[] room)
        {
            double turns = 2 * Math.PI * Math.Max(Math.Round(way.Length * STEP / WEAVE_SECONDS), 1) / way.Length;
            double rate = turns / STEP, most =
                Math.Min(2.5 * envelope.Weaving / (rate * rate), MOST_WEAVE * envelope.Margin);
            Vector3[] aside = Make(way.Length, k =>
            {
                float size = (float)(most * Math.Min(speed[k] / envelope.Cruise, 1));
                return Traffic.RightOf(way[k]) * (room == null ? size : Min(size, room[k] / 4));
            });
            return (Make(way.Length, k => position[k].Single + aside[k] * Sin(turns * k)),
                Make(way.Length, k => way[k] * (float)speed[k] + aside[k] * (float)(rate * Math.Cos(turns * k))));
        }

        static Lines LinesOf(Follower follower, Vector3[] position, Vector3[] velocity, int[] following, float[] phase)
        {
            (Lines own, int count) = (follower.Lines, position.Length);
            int spacing = Math.Max(LANDMARK_SPACING, count / MOST_LANDMARKS + 1);
            int[] landmarks = Make((count - 1) / spacing + 1, run => run * spacing);
            var poses = new float[landmarks.Length * PoseSize];
            for (int run = 0; run < landmarks.Length; run++)
            {
                int middle = Math.Min(landmarks[run] + spacing / 2, count - 1);
                poses.Put(run * PoseSize, position[middle]);
                poses.Put(run * PoseSize + 3, Unit(velocity[middle]));
                poses.Put(run * PoseSize + 6, Vector3.UnitY);
            }
            int[] timed = Make(count, k => Length(velocity[k]) < WAITING * follower.Envelope.Cruise ? 1 : 0);
            var lines = new Lines(new float[count * own.Columns], following, following, timed, phase,
                landmarks, poses, new float[landmarks.Length], own.Reach);
            for (int k = 0, row = 0; k < count; k++, row += own.Columns)
            {
                lines.References.Put(row + PLACE, position[k]);
                lines.References.Put(row + VELOCITY, velocity[k]);
                lines.References.Put(row + WIND, own.Wind);
                for (int pull = 0, from = k; pull < 3; pull++)
                {
                    int steps = PULL_SPANS[pull + 1] - PULL_SPANS[pull], to = lines.Hop(from, steps);
                    lines.References.Put(row + PULLS + 3 * pull,
                        (velocity[to] - velocity[from]) / (float)(STEP * steps));
                    from = to;
                }
            }
            return lines;
        }
    }
}
