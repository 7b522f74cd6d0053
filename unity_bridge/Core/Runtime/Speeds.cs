using System;
using static Mockingbird.Core.Runtime.Maths;

namespace Mockingbird.Core.Runtime
{
    /// <summary>The speeds at which a player would take a path.</summary>
    internal static class Speeds
    {
        public const double SAMPLE_SECONDS = 0.15;
        const int BEND_SPAN = 2;

        public static double[] Bends(Point[] samples, double spacing) => Make(samples.Length, sample =>
        {
            int at = Math.Clamp(sample, BEND_SPAN, samples.Length - 1 - BEND_SPAN);
            Point turn = samples[at + BEND_SPAN] - samples[at] * 2 + samples[at - BEND_SPAN];
            return turn.Length / Math.Pow(BEND_SPAN * spacing, 2);
        });

        public static double[] SpeedProfile(Envelope envelope, double[] curvature, double spacing, bool stops)
        {
            double least = Square(Max(envelope.Slowest, 1.5f * Lines.WAITING * envelope.Cruise));
            double[] squared = Array.ConvertAll(curvature, bend =>
                Math.Min(Math.Max(envelope.Cornering / (bend + 1e-30), least), Square(envelope.Fastest)));
            if (stops) squared[squared.Length - 1] = 0;
            for (int at = squared.Length - 2; at >= 0; at--)
                squared[at] = Math.Min(squared[at], squared[at + 1] + 2 * spacing * envelope.Braking);
            for (int at = 1; at < squared.Length; at++)
                squared[at] = Math.Min(squared[at], squared[at - 1] + 2 * spacing * envelope.Accelerating);
            return Array.ConvertAll(squared, Math.Sqrt);
        }
    }
}
