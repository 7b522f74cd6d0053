using System;
using System.Numerics;

namespace Mockingbird.Tests
{
    /// <summary>Watches a race: how near planes come to each other, and to each gate.</summary>
    sealed class Referee
    {
        readonly Vector3[] gates, places;
        readonly float[,] misses;

        public float Closest { get; private set; } = float.MaxValue;

        /// <summary>Of any gate, by any plane, on its best pass.</summary>
        public float WidestMiss
        {
            get
            {
                float widest = 0;
                foreach (float miss in misses) widest = Math.Max(widest, miss == 0 ? float.MaxValue : miss);
                return widest;
            }
        }

        public Referee(int planes, Vector3[] gates) =>
            (this.gates, places, misses) = (gates, new Vector3[planes], new float[planes, gates.Length]);

        public void Watch(Func<int, Vector3> placeOf)
        {
            for (int plane = 0; plane < places.Length; plane++)
            {
                places[plane] = placeOf(plane);
                for (int other = 0; other < plane; other++)
                    Closest = Math.Min(Closest, Vector3.Distance(places[plane], places[other]));
                for (int gate = 0; gate < gates.Length; gate++)
                {
                    float miss = Vector3.Distance(places[plane], gates[gate]) + 1e-3f;
                    if (misses[plane, gate] == 0 || miss < misses[plane, gate]) misses[plane, gate] = miss;
                }
            }
        }

        public override string ToString() => $"Planes came within {Closest:F1} m, and within {WidestMiss:F1} m of every gate.";
    }
}
