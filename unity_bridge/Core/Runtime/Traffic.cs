using System.Numerics;
using static Mockingbird.Core.Runtime.Envelope;
using static Mockingbird.Core.Runtime.Maths;

namespace Mockingbird.Core.Runtime
{
    /// <summary>
    /// Keeping clear: a vehicle tries every lane at every pace, and takes the pair with the least conflict and delay.
    /// Its arrays are only scratch.
    /// </summary>
    internal sealed class Traffic
    {
        public const float PLAN_SECONDS = 0.1f;
        public const int NEIGHBOURS = 8, OBSTACLES = 3;
        static readonly Complex[] LANES =
        {
            -1, -0.75f, -0.5f, -0.25f, 0, 0.25f, 0.5f, 0.75f, 1,
            new Complex(-0.8f, 0.6f), new Complex(0, 0.6f), new Complex(0.8f, 0.6f), new Complex(0, 1),
        };
        const int LEVEL_LANES = 9;
        static readonly float[] PACES = { 1, 0.96f, 0.91f, 0.85f, 0.75f, 0.6f, 0.4f, 0.15f, 0 };
        static readonly float[] MOMENTS = { 0, 0.5f, 1, 1.6f, 2.3f, 3.1f, 4, 5 };
        static readonly float[] WORRY = { 6, 6, 5, 3.5f, 2, 0.8f, 0.25f };
        const float SPARE = 1.1f, SLACK = 0.08f, HEADWAY = 0.12f;
        const float BEHIND = 0.15f;
        const float OUTSIDE = 0.25f, ASIDE = 0.004f, SWITCHING = 0.015f;

        public static readonly float Foresight = MOMENTS[MOMENTS.Length - 1];
        static readonly float[] Middles = Make(WORRY.Length, spell => (MOMENTS[spell] + MOMENTS[spell + 1]) / 2);
        static readonly float[] Gone = Make(WORRY.Length, spell => 1 - (1 + Middles[spell]) * Exp(-Middles[spell]));
        static readonly float[] Carried = Make(WORRY.Length, spell => Middles[spell] * Exp(-Middles[spell]));

        public struct Driver
        {
            public int Seat;
            public Vector3[] Path, PathVelocity;
            public float Pace, Room, Home;
            public Complex Lane; // as last planned, or NaN
        }

        /// <summary>A thing in the Frenet frame of the driver's line.</summary>
        struct Seen
        {
            public float Along, Pace, Radius;
            public Complex Across, Drift, Intent;
        }

        readonly int[] seats = new int[NEIGHBOURS + 1 + OBSTACLES];
        readonly float[] lineSpeed = new float[Step.PATH_POINTS], distance = new float[Step.PATH_POINTS];
        readonly float[] paces = new float[PACES.Length], level = new float[PACES.Length];
        readonly float[] own = new float[MOMENTS.Length * PACES.Length], cost = new float[(LANES.Length + 2) * PACES.Length];
        readonly Complex[] lanes = new Complex[LANES.Length + 2];
        int laneCount;
        float speed;

        public static Vector3 RightOf(in Vector3 velocity)
        {
            float length = Sqrt(velocity.X * velocity.X + velocity.Z * velocity.Z) + 1e-20f;
            return new Vector3(velocity.Z / length, 0, -velocity.X / length);
        }

        /// <summary>The lane, the most pace, and the way to that lane.</summary>
        public Complex PlanLane(
            Envelope envelope, in Driver driver, Surroundings around, float unit, out float most, out Vector3 way)
        {
            ref Thing self = ref around.Vehicles.Rows[driver.Seat];
            for (int point = 0; point < Step.PATH_POINTS; point++)
            {
                lineSpeed[point] = Length(driver.PathVelocity[point]) + 1e-3f * envelope.Cruise;
                distance[point] = point == 0 ? 0 : distance[point - 1] + Length(driver.Path[point] - driver.Path[point - 1]);
                if (point < 5) speed = point == 0 ? lineSpeed[0] : Min(speed, lineSpeed[point]);
            }
            Seen me = Frenet(envelope, driver, self, unit, points: 1);

            float slowest = SLOWEST_PACE * envelope.Slowest / Max(lineSpeed[0], envelope.Slowest);
            for (int p = 0; p < paces.Length; p++) paces[p] = Max(driver.Pace * PACES[p], slowest);
            for (int moment = 0; moment < MOMENTS.Length; moment++)
            {
                float time = MOMENTS[moment] * envelope.Sidestep;
                float answer = envelope.Slowing * (1 - Exp(-time / envelope.Slowing));
                for (int p = 0; p < paces.Length; p++)
                    own[moment * paces.Length + p] = (paces[p] * time + (me.Pace - paces[p]) * answer) * speed;
            }
            Complex last = float.IsNaN(driver.Lane.Real) ? me.Across : driver.Lane;
            laneCount = (envelope.Climbing > 0 ? LANES.Length : LEVEL_LANES) + 2;
            for (int lane = 0; lane < laneCount - 2; lane++) lanes[lane] = LANES[lane] * driver.Room;
            (lanes[laneCount - 2], lanes[laneCount - 1]) = (driver.Home, last);

            int vehicles = around.Vehicles.Nearest(self.At + 0.25f * self.Going, NEIGHBOURS + 1, seats, 0);
            int count = around.Obstacles.Nearest(driver.Path[Step.PATH_POINTS / 3] * unit, OBSTACLES, seats, vehicles);
            cost.Clear(0, cost.Length);
            for (int k = 0; k < count && me.Radius > 0; k++)
            {
                if (k < vehicles && seats[k] == driver.Seat) continue;
                Things things = k < vehicles ? around.Vehicles : around.Obstacles;
                Seen other = Frenet(envelope, driver, things.Rows[seats[k]], unit, Step.PATH_POINTS);
                AddConflicts(envelope, me, other, isVehicle: k < vehicles, isLater: k >= vehicles || seats[k] > driver.Seat);
            }

            float width = Width(envelope, me.Radius, me.Radius), least = float.PositiveInfinity;
            (Complex best, int chosen) = (driver.Home, 0);
            for (int lane = 0; lane < laneCount; lane++)
            {
                float beyond = (lanes[lane].Abs - 1.001f * driver.Room) / width;
                float detour = ASIDE * (lanes[lane] - driver.Home).Abs + SWITCHING * (lanes[lane] - last).Abs;
                float ofLane = (beyond > 0 ? OUTSIDE * (1 + beyond) : 0) + detour / width;
                for (int p = 0; p < paces.Length; p++)
                {
                    float total = cost[lane * paces.Length + p] + Max(driver.Pace - paces[p], 0) + ofLane;
                    if (total < least) (least, best, chosen) = (total, lanes[lane], p);
                }
            }
            most = chosen > 0 ? paces[chosen] : float.PositiveInfinity;
            way = RightOf(driver.PathVelocity[0]) * (best - me.Across).Real;
            way.Y = (best - me.Across).Imag;
            return best;
        }

        static float Width(Envelope envelope, float radius, float other) => SPARE * (radius + other) + SLACK * envelope.Margin;

        /// <summary>One neighbour's part of the product of matrices. Most spells have no conflict, and cost little.</summary>
        void AddConflicts(Envelope envelope, in Seen me, in Seen other, bool isVehicle, bool isLater)
        {
            float width = Width(envelope, me.Radius, other.Radius), gap = other.Along - me.Along;
            bool behind = gap < 0 || (gap == 0 && isLater);
            bool follows = behind && isVehicle && (other.Across - me.Across).Abs < 0.7f * width;
            float reach = width + HEADWAY * lineSpeed[0] * (1 + Clip(me.Pace - other.Pace, 0, 1));
            bool crosses = !isVehicle || other.Drift.Abs > 0.5f * Abs(other.Pace) * lineSpeed[0];
            Complex intent = behind && gap < -width ? 0 : other.Intent;
            float start = gap * speed / lineSpeed[0], rate = other.Pace * envelope.Sidestep * speed;

            (float[] level, float[] own, float[] cost, int count) = (this.level, this.own, this.cost, PACES.Length);
            for (int spell = 0; spell < WORRY.Length; spell++)
            {
                // Along the line.
                float worry = (follows ? BEHIND : 1) * WORRY[spell];
                float early = start + rate * MOMENTS[spell], late = start + rate * MOMENTS[spell + 1];
                bool anyLevel = false;
                for (int p = 0; p < count; p++)
                {
                    float first = early - own[spell * count + p], second = late - own[(spell + 1) * count + p];
                    float nearest = Max(Min(first, second), -Max(first, second));
                    level[p] = nearest < reach ? Sqrt((1 - Max(nearest, 0) / reach) * worry) : 0;
                    anyLevel |= nearest < reach;
                }
                if (!anyLevel) continue;

                // Across it.
                float gone = Gone[spell], carried = envelope.Sidestep * Carried[spell];
                float drifted = crosses ? Middles[spell] * envelope.Sidestep : carried, meant = crosses ? 0 : gone;
                float right = me.Across.Real * (1 - gone) + me.Drift.Real * carried
                    - (other.Across.Real + intent.Real * meant + other.Drift.Real * drifted);
                float above = me.Across.Imag * (1 - gone) + me.Drift.Imag * carried
                    - (other.Across.Imag + intent.Imag * meant + other.Drift.Imag * drifted);
                for (int lane = 0; lane < laneCount; lane++)
                {
                    float apart = Square(right + lanes[lane].Real * gone) + Square(above + lanes[lane].Imag * gone);
                    if (!(apart < width * width)) continue;
                    float beside = Sqrt(Max(1 - Sqrt(apart) / width, 0));
                    for (int p = 0; p < count; p++) cost[lane * count + p] += beside * level[p];
                }
            }
        }

        /// <summary>From the nearest of the path's first so many points.</summary>
        Seen Frenet(Envelope envelope, in Driver driver, in Thing thing, float unit, int points)
        {
            (Vector3 place, int nearest, float least) = (thing.At / unit, 0, float.PositiveInfinity);
            for (int point = 0; point < points; point++)
            {
                ref Vector3 on = ref driver.Path[point];
                float far = Square(place.X - on.X) + Square(place.Y - on.Y) + Square(place.Z - on.Z);
                if (far < least) (nearest, least) = (point, far);
            }
            Vector3 ahead = driver.PathVelocity[nearest] / lineSpeed[nearest], right = RightOf(driver.PathVelocity[nearest]);
            Complex Across(in Vector3 vector, float factor)
            {
                float above = (vector.Y - Dot(vector, ahead) * ahead.Y) * factor;
                bool counts = envelope.Climbing > 0 || Abs(above) > envelope.Margin;
                return new Complex(Dot(vector, right) * factor, counts ? above : 0);
            }
            Vector3 offset = place - driver.Path[nearest];
            return new Seen
            {
                Along = distance[nearest] + Dot(offset, ahead), Pace = Dot(thing.Going, ahead) / unit / lineSpeed[nearest],
                Across = Across(offset, 1), Drift = Across(thing.Going, 1 / unit), Intent = Across(thing.Intent, 1 / unit),
                Radius = thing.Radius / unit,
            };
        }
    }
}
