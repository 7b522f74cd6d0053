using System;
using System.Numerics;
using System.Runtime.CompilerServices;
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
        static readonly float[] WORRY = { 2.5f, 2.5f, 2.2f, 1.9f, 1.4f, 0.9f, 0.5f };
        const float SPARE = 1.05f, SLACK = 0.09f, HEADWAY = 0.08f;
        const float BEHIND = 0.05f;
        const float STANDING = 0.05f, BLOCKING = 0.6f;
        const float RIVALRY = 0.02f, RANKING = 1.6f;
        const float PASSING_ZONE = 3.0f, SURGE = 0.1f, YIELD = 0.06f;
        const float FILING = 0.06f;
        const float OUTSIDE = 0.25f, ASIDE = 0.004f, SORTING = 0.03f, SWITCHING = 0.015f;
        const float GLANCE = 1.5f, ELBOW_ROOM = 1.15f, SHOVE = 3.5f;
        const float SPILL = 0.5f, MOST_SPILL = 2.0f;
        const float CATCHING_UP = 3.0f;

        public static readonly float Foresight = MOMENTS[MOMENTS.Length - 1];
        static readonly float[] Middles = Make(WORRY.Length, spell => (MOMENTS[spell] + MOMENTS[spell + 1]) / 2);
        static readonly float[] Gone = Make(WORRY.Length, spell => 1 - (1 + Middles[spell]) * Exp(-Middles[spell]));
        static readonly float[] Carried = Make(WORRY.Length, spell => Middles[spell] * Exp(-Middles[spell]));

        public struct Driver
        {
            public int Seat;
            public Vector3[] Path, PathVelocity;
            public float Pace, Room, Home, Inside;
            public Complex Lane; // as last planned, or NaN
        }

        /// <summary>A column of the View: a thing in the Frenet frame of the driver's line.</summary>
        struct Seen
        {
            public bool Racer;
            public float Along, Pace, Radius, Wants, Gap, Touching, Width;
            public Complex Across, Drift, Intent;
        }

        readonly int[] seats = new int[NEIGHBOURS + 1 + OBSTACLES];
        readonly Seen[] others = new Seen[NEIGHBOURS + 1 + OBSTACLES];
        readonly float[] lineSpeed = new float[Step.PATH_POINTS], distance = new float[Step.PATH_POINTS];
        readonly float[] paces = new float[PACES.Length], own = new float[MOMENTS.Length * PACES.Length];
        readonly float[] level = new float[WORRY.Length * PACES.Length], putOff = new float[PACES.Length];
        readonly float[] cost = new float[(LANES.Length + 2) * PACES.Length];
        readonly Complex[] lanes = new Complex[LANES.Length + 2];
        readonly Envelope envelope;
        Seen me;
        int laneCount, neighbours;
        float speed, slowestSpeed, ownWidth;

        public Traffic(Envelope envelope) => this.envelope = envelope;

        public static Vector3 RightOf(in Vector3 velocity)
        {
            float length = Sqrt(velocity.X * velocity.X + velocity.Z * velocity.Z) + 1e-20f;
            return new Vector3(velocity.Z / length, 0, -velocity.X / length);
        }

        /// <summary>The lane, the share of the pace that it wants, and the way to that lane.</summary>
        public Complex PlanLane(in Driver driver, Surroundings around, float unit, out float share, out Vector3 way)
        {
            View(driver, around, unit);
            SortThePack(driver, out float home, out float wanted, out float company);
            Complex last = float.IsNaN(driver.Lane.Real) ? me.Across : driver.Lane;
            laneCount = (envelope.Climbing > 0 ? LANES.Length : LEVEL_LANES) + 2;
            for (int lane = 0; lane < laneCount - 2; lane++) lanes[lane] = LANES[lane] * driver.Room;
            (lanes[laneCount - 2], lanes[laneCount - 1]) = (driver.Home, last);
            float shutOut = float.IsNaN(driver.Lane.Real) ? 0 : Max(driver.Lane.Abs - driver.Room, 0) / ownWidth;
            wanted *= 1 - Min(FILING * shutOut, 1 - SLOWEST_PACE);
            float slowest = SLOWEST_PACE * envelope.Slowest / Max(speed, envelope.Slowest);
            for (int p = 0; p < paces.Length; p++) paces[p] = Max(wanted * PACES[p], slowest);

            cost.Clear(0, cost.Length);
            if (neighbours > 0) OwnWay();
            for (int k = 0; k < neighbours; k++) Beside(others[k], Level(others[k]));
            (Complex best, int chosen, float least) = (driver.Home, 0, float.PositiveInfinity);
            for (int lane = 0; lane < laneCount; lane++)
            {
                float beyond = (lanes[lane].Abs - 1.001f * driver.Room) / ownWidth;
                float detour = (ASIDE + SORTING * company) * (lanes[lane] - home).Abs;
                detour += SWITCHING * (lanes[lane] - last).Abs;
                float ofLane = (beyond > 0 ? OUTSIDE * (1 + beyond) : 0) + detour / ownWidth;
                for (int p = 0; p < paces.Length && ofLane < least; p++)
                {
                    float total = cost[lane * paces.Length + p] + Max(wanted - paces[p], 0) + ofLane;
                    if (total < least) (least, best, chosen) = (total, lanes[lane], p);
                }
            }
            float pace = paces[chosen];
            GiveWay(ref best, ref pace, driver.Room);
            share = pace / (driver.Pace + 1e-9f);
            way = RightOf(driver.PathVelocity[0]) * (best - me.Across).Real;
            way.Y = (best - me.Across).Imag;
            return best;
        }

        /// <summary>Keeps only the neighbours that count.</summary>
        void View(in Driver driver, Surroundings around, float unit)
        {
            Vector3[] path = driver.Path;
            for (int point = 0; point < path.Length; point++)
            {
                lineSpeed[point] = Length(driver.PathVelocity[point]) + 1e-3f * envelope.Cruise;
                distance[point] = point == 0 ? 0 : distance[point - 1] + Sqrt(Apart(path[point], path[point - 1]));
                if (point < 5) slowestSpeed = point == 0 ? lineSpeed[0] : Min(slowestSpeed, lineSpeed[point]);
            }
            ref Thing self = ref around.Vehicles.Rows[driver.Seat];
            Frenet(driver, self, unit, points: 1, ref me);
            (speed, ownWidth, neighbours) = (lineSpeed[0], 2 * SPARE * me.Radius + SLACK * envelope.Margin, 0);

            int racers = around.Vehicles.Nearest(self.At + 0.25f * self.Going, NEIGHBOURS + 1, seats, 0);
            int count = around.Obstacles.Nearest(path[path.Length / 3] * unit, OBSTACLES, seats, racers);
            for (int k = 0; k < count && me.Radius > 0; k++)
            {
                if (k < racers && seats[k] == driver.Seat) continue;
                ref Seen other = ref others[neighbours++];
                Frenet(driver, (k < racers ? around.Vehicles : around.Obstacles).Rows[seats[k]], unit, path.Length,
                    ref other);
                (other.Racer, other.Gap) = (k < racers, other.Along - me.Along);
                other.Touching = me.Radius + other.Radius + 1e-3f * envelope.Margin;
                other.Width = SPARE * other.Touching + SLACK * envelope.Margin;
            }
        }

        void SortThePack(in Driver driver, out float home, out float wanted, out float company)
        {
            (int rivals, float ranks, float passes) = (0, 0, 0);
            company = 0;
            for (int k = 0; k < neighbours; k++)
            {
                ref Seen other = ref others[k];
                if (!(other.Racer && Abs(other.Gap) < 0.5f * Foresight * envelope.Sidestep * speed)) continue;
                float faster = (float)Math.Tanh((me.Wants - other.Wants) / (RIVALRY * me.Wants + 1e-20f));
                bool passing =
                    Abs(other.Gap) < PASSING_ZONE * other.Width && other.Gap * Sign(faster) > -1.5f * other.Width;
                (rivals, ranks, passes) = (rivals + 1, ranks + faster, passes + (passing ? faster : 0));
                company = Max(company, Abs(faster));
            }
            float rank = Clip(RANKING * ranks / (rivals + 1), -1, 1);
            float push = 2 * driver.Room > ownWidth ? Clip(SURGE * passes, -YIELD, SURGE) : 0;
            (home, wanted) = (driver.Home + driver.Inside * driver.Room * rank, driver.Pace * (1 + push));
        }

        /// <summary>The part of `level` that is the same for every neighbour.</summary>
        void OwnWay()
        {
            for (int p = 0; p < paces.Length; p++)
            {
                bool repeats = p > 0 && paces[p] == paces[p - 1];
                float lag = Max((paces[p] - me.Pace) * speed / envelope.Accelerating, envelope.Slowing);
                for (int moment = 0, at = p; moment < MOMENTS.Length; moment++, at += paces.Length)
                {
                    float time = MOMENTS[moment] * envelope.Sidestep;
                    own[at] = repeats ? own[at - 1]
                        : (paces[p] * time + (me.Pace - paces[p]) * lag * (1 - Exp(-time / lag))) * slowestSpeed;
                }
            }
        }

        /// <summary>Fills `level`, by spell and pace, and `putOff`. It gives a bit for each spell that counts.</summary>
        int Level(in Seen other)
        {
            float start = other.Gap / speed * slowestSpeed, rate = other.Pace * envelope.Sidestep * slowestSpeed;
            float clear = other.Width + HEADWAY * speed * (1 + 2 * Clip(1 - other.Pace, 0, 1));
            float stopping = 0.8f * other.Width + Max(other.Pace - me.Pace, 0) * speed;
            float worry = other.Racer && other.Gap < -stopping ? BEHIND : 1;
            (float[] level, float[] own, int count, int spells) = (this.level, this.own, paces.Length, 0);
            for (int spell = 0; spell < WORRY.Length; spell++)
            {
                float early = start + rate * MOMENTS[spell], late = start + rate * MOMENTS[spell + 1];
                for (int at = spell * count; at < (spell + 1) * count; at++)
                {
                    float first = early - own[at], second = late - own[at + count];
                    level[at] = 0;
                    if ((first >= clear && second >= clear) || (first <= -clear && second <= -clear)) continue;
                    float nearest = Max(Min(first, second), -Max(first, second));
                    level[at] = Overlap(Max(nearest, 0), other.Touching, clear) * worry * WORRY[spell];
                    spells |= 1 << spell;
                }
            }
            if (!(Abs(other.Pace) < STANDING)) return spells;
            putOff.Clear(0, count);
            for (int at = 0; at < level.Length; at++) putOff[at % count] += level[at];
            for (int p = count - 1; p >= 0; p--) putOff[p] = Max(putOff[0] - putOff[p], 0);
            return spells | 1 | 1 << (WORRY.Length - 1);
        }

        /// <summary>Adds its product with `level` to the cost, for those spells.</summary>
        void Beside(in Seen other, int spells)
        {
            if (spells == 0) return;
            bool crosses = !other.Racer || other.Drift.Abs > 0.5f * Abs(other.Pace) * speed;
            (float[] level, float[] cost, int count) = (this.level, this.cost, paces.Length);
            for (int spell = 0; spell < WORRY.Length; spell++)
            {
                if ((spells & 1 << spell) == 0) continue;
                float gone = Gone[spell], carried = envelope.Sidestep * Carried[spell];
                float drifted = crosses ? Middles[spell] * envelope.Sidestep : carried;
                float meant = crosses || other.Gap < -other.Width ? 0 : gone;
                float right = me.Across.Real * (1 - gone) + me.Drift.Real * carried
                    - (other.Across.Real + other.Intent.Real * meant + other.Drift.Real * drifted);
                float above = me.Across.Imag * (1 - gone) + me.Drift.Imag * carried
                    - (other.Across.Imag + other.Intent.Imag * meant + other.Drift.Imag * drifted);
                for (int lane = 0; lane < laneCount; lane++)
                {
                    float apart = Square(right + lanes[lane].Real * gone) + Square(above + lanes[lane].Imag * gone);
                    if (!(apart < other.Width * other.Width)) continue;
                    float beside = Overlap(Sqrt(apart), other.Touching, other.Width);
                    for (int p = 0; p < count; p++) cost[lane * count + p] += beside * level[spell * count + p];
                    if (!(Abs(other.Pace) < STANDING)) continue;
                    float passing = spell == WORRY.Length - 1 ? beside : 0;
                    float waiting = spell == 0 ? Min(beside, BLOCKING) : 0;
                    for (int p = 0; p < count; p++)
                        cost[lane * count + p] += (paces[p] > 0 ? passing : waiting) * putOff[p];
                }
            }
        }

        void GiveWay(ref Complex lane, ref float pace, float room)
        {
            (Complex pushes, float total) = (0, 0);
            for (int k = 0; k < neighbours; k++)
            {
                ref Seen other = ref others[k];
                Complex across = other.Across - me.Across, drift = other.Drift - me.Drift;
                float closing = (other.Pace - me.Pace) * speed, width = ELBOW_ROOM * other.Width;
                float nearest =
                    -(other.Gap * closing + across.Dot(drift)) / (closing * closing + drift.Dot(drift) + 1e-20f);
                float time = Clip(nearest, 0, GLANCE * envelope.Sidestep);
                across += drift * time;
                float needed = width * width - Square(other.Gap + closing * time), apart = across.Abs;
                if (envelope.Slowest == 0 && other.Racer && other.Gap > 0 && apart < other.Touching)
                    pace = Min(pace, other.Pace + (other.Gap - width) / (CATCHING_UP * envelope.Slowing * speed));
                if (!(needed > 0)) continue;
                Complex towards = across / (apart + 1e-20f);
                float excess = (lane - me.Across).Dot(towards) - SHOVE * (apart - (needed = Sqrt(needed)));
                excess = Max(excess, 0) * Min(2 * needed / width, 1);
                (pushes, total) = (pushes + towards * (excess * excess), total + excess);
            }
            Complex pushed = lane - pushes / (total + 1e-20f);
            float spill = envelope.Margin * Min(SPILL * envelope.Cruise / speed, MOST_SPILL);
            pushed.Imag = Max(pushed.Imag, Min(lane.Imag, -spill));
            (lane, pace) = (pushed * Min(Max(lane.Abs, room + spill) / (pushed.Abs + 1e-20f), 1), Max(pace, 0));
        }

        [MethodImpl(Inline)]
        static float Overlap(float apart, float touching, float clear)
        {
            float within = Max(clear - apart, 0);
            return 0.8f * Square(Min(within / (clear - touching), 1)) + 0.3f * Square(within / clear);
        }

        /// <summary>From the nearest of the path's first so many points.</summary>
        void Frenet(in Driver driver, in Thing thing, float unit, int points, ref Seen seen)
        {
            (Vector3 place, int nearest, float least) = (thing.At / unit, 0, float.PositiveInfinity);
            for (int point = 0; point < points; point++)
            {
                float far = Apart(place, driver.Path[point]);
                if (far < least) (nearest, least) = (point, far);
            }
            Vector3 ahead = driver.PathVelocity[nearest] / lineSpeed[nearest], right =
                RightOf(driver.PathVelocity[nearest]);
            Complex Across(in Vector3 vector, float factor)
            {
                float above = (vector.Y - Dot(vector, ahead) * ahead.Y) * factor;
                bool counts = envelope.Climbing > 0 || Abs(above) > envelope.Margin;
                return new Complex(Dot(vector, right) * factor, counts ? above : 0);
            }
            Vector3 offset = place - driver.Path[nearest];
            seen.Along = distance[nearest] + Dot(offset, ahead);
            seen.Pace = Dot(thing.Going, ahead) / unit / lineSpeed[nearest];
            seen.Across = Across(offset, 1);
            (seen.Drift, seen.Intent) = (Across(thing.Going, 1 / unit), Across(thing.Intent, 1 / unit));
            (seen.Radius, seen.Wants) = (thing.Radius / unit, thing.Wants / unit);
        }
    }
}
