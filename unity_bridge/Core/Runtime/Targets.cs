using System.Numerics;
using static Mockingbird.Core.Runtime.Envelope;
using static Mockingbird.Core.Runtime.Lines;
using static Mockingbird.Core.Runtime.Maths;
using static Mockingbird.Core.Runtime.Pursuit;

namespace Mockingbird.Core.Runtime
{
    /// <summary>Guidance to a target, and above the ground.</summary>
    internal static class Targets
    {
        const float MOST_LEAD = 3.0f;
        public const float CLEARANCE = 2.5f, LEAST_CLEARANCE = 1.0f;
        const float PULL_UP = 2.0f;

        public static Vector3 Intercept(
            Envelope envelope, Vector3 sight, Vector3 targetVelocity, Complex heading, float speed)
        {
            Vector3 aim = sight + targetVelocity * Min(Length(sight) / (speed + 1e-20f), MOST_LEAD);
            float bearing = (OnMap(aim) / heading).Angle, reach = OnMap(aim).Abs + 1e-20f;
            float across = reach / (2 * Abs(Sin(bearing)) + 1e-6f);
            speed = Min(speed, Max(Sqrt(envelope.Turning * across), Max(envelope.Slowest, 0.2f * envelope.Cruise)));
            float radius = Max(speed * speed / envelope.Turning, envelope.Tightest);
            float turn = Sign(bearing) * Max(Abs(bearing), Min(2.5f * radius / across, 1) * FULL_TURN);
            turn *= across > 0.9f * radius || Abs(bearing) < FULL_TURN ? 1 : 0;
            Vector3 wanted = OffMap(heading * Complex.Turn(turn) * speed);
            wanted.Y = aim.Y / Max(0.6f * reach / speed, 1.0f);
            return wanted;
        }

        public static Vector3 Trail(Envelope envelope, Vector3 sight, Vector3 targetVelocity, float distance, float speed)
        {
            Vector3 behind = Unit(targetVelocity + 0.05f * envelope.Cruise * Unit(sight));
            Vector3 error = sight - behind * distance;
            float gap = Length(error) + 1e-20f;
            float closing = Min(CLOSING * gap, Sqrt(Min(envelope.Turning, envelope.Braking) * gap));
            Vector3 wanted = targetVelocity + error * (closing / gap);
            Vector3 way = envelope.Slowest > 0 ? Unit(sight + 0.3f * targetVelocity) : Unit(wanted);
            return way * Clip(Dot(wanted, way), SLOWEST_PACE * envelope.Slowest, FASTEST_PACE * speed);
        }

        public static void KeepAbove(
            Envelope envelope, float[] reference, float[] groundAhead, float[] seconds, float clearance)
        {
            float leastClimb = float.NegativeInfinity;
            for (int point = 0; point < seconds.Length; point++)
            {
                float later = 0.6f * envelope.Climbing * Max(seconds[point] - PULL_UP, 0);
                leastClimb = Max(leastClimb, (groundAhead[point] + clearance - later) / Min(seconds[point], PULL_UP));
            }
            if (!(leastClimb > reference[VELOCITY + 1] + CLOSING * reference[PLACE + 1])) return;
            reference[PLACE + 1] = 0;
            reference[VELOCITY + 1] = Min(leastClimb, HARD_CLIMB * envelope.Climbing);
            for (int pull = PULLS + 1; pull < FORWARD; pull += 3) reference[pull] = 0;
        }
    }
}
