using System;
using System.Numerics;
using static Mockingbird.Core.Runtime.Maths;

namespace Mockingbird.Core.Runtime
{
    /// <summary>A route is laid out in double precision, since its bends are small differences of its places.</summary>
    internal readonly struct Point
    {
        public readonly double X, Y, Z;

        public Point(double x, double y, double z) => (X, Y, Z) = (x, y, z);

        public double Length => Math.Sqrt(X * X + Y * Y + Z * Z);
        public Point Unit => this * (1 / Math.Max(Length, 1e-30));
        public Vector3 Single => new Vector3((float)X, (float)Y, (float)Z);

        public static Point operator +(Point a, Point b) => new Point(a.X + b.X, a.Y + b.Y, a.Z + b.Z);
        public static Point operator -(Point a, Point b) => new Point(a.X - b.X, a.Y - b.Y, a.Z - b.Z);
        public static Point operator *(Point a, double b) => new Point(a.X * b, a.Y * b, a.Z * b);
    }

    /// <summary>Cubic, by the length of its chords. A closed one has its first point again at the end.</summary>
    internal sealed class Spline
    {
        const int SWEEPS = 16;

        public readonly double[] Knots;
        readonly Point[] points, slopes, tangents;
        readonly double[] chords;

        public Spline(Point[] points, bool closed)
        {
            int last = points.Length - 1;
            int Before(int at) => (at + last - 1) % last;
            this.points = points;
            chords = Make(last, at => (points[at + 1] - points[at]).Length);
            slopes = Make(last, at => (points[at + 1] - points[at]) * (1 / chords[at]));
            Knots = Totals(last, at => chords[at]);
            double[] weight = Make(last + 1, at => chords[at % last] / (chords[Before(at)] + chords[at % last]));
            if (!closed) (weight[0], weight[last]) = (0, 1);
            Point[] mean = Make(last + 1, at => slopes[Before(at)] * weight[at] + slopes[at % last] * (1 - weight[at]));
            tangents = mean;
            for (int sweep = 0; sweep < SWEEPS; sweep++)
            {
                Point[] old = tangents;
                tangents = Make(last + 1, at =>
                    (mean[at] * 3 - old[Before(at)] * weight[at] - old[at % last + 1] * (1 - weight[at])) * 0.5);
            }
        }

        public Point At(double knot)
        {
            int piece = Piece(Knots, knot);
            (Point start, Point end, Point slope) = (tangents[piece], tangents[piece + 1], slopes[piece]);
            double gone = knot - Knots[piece], share = gone / chords[piece];
            return (((start + end - slope * 2) * share + slope * 3 - start * 2 - end) * share + start) * gone
                + points[piece];
        }

        /// <summary>0, and then the running sums.</summary>
        public static double[] Totals(int count, Func<int, double> term)
        {
            double sum = 0;
            return Make(count + 1, at => at == 0 ? 0 : sum += term(at - 1));
        }

        public static double Interp(double x, double[] xs, double[] ys)
        {
            int at = Piece(xs, x);
            return x <= xs[at] ? ys[at] : x >= xs[at + 1] ? ys[at + 1]
                : ys[at] + (ys[at + 1] - ys[at]) * (x - xs[at]) / (xs[at + 1] - xs[at]);
        }

        static int Piece(double[] rising, double x)
        {
            int low = 0;
            for (int high = rising.Length - 1; high - low > 1;)
            {
                if (rising[(low + high) / 2] <= x) low = (low + high) / 2;
                else high = (low + high) / 2;
            }
            return low;
        }
    }
}
