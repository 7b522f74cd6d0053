using System;
using static Mockingbird.Core.Runtime.Maths;

namespace Mockingbird.Core.Runtime
{
    /// <summary>Draws that are spread evenly over time. A mark in 0..1 picks each stepped control's value.</summary>
    internal static class Dither
    {
        static readonly float[] STRIDES = Make(12, k => (float)((
            Math.Sqrt(new[] { 3, 5 / 4.0, 2, 13 / 4.0, 7, 11, 19, 6, 21, 22, 29, 31 }[k])
                + (k is 1 or 3 ? 0.5 : 0)) % 1));

        /// <summary>The marks are in `memory` from `first` on, one for each control that has a choice.</summary>
        public static int Draw(float[][] oddsByControl, float total, float[] memory, int first)
        {
            int action = 0, slot = first;
            foreach (float[] odds in oddsByControl)
            {
                if (odds.Length < 2) continue;
                float mark = memory[slot] + STRIDES[slot - first];
                memory[slot++] = mark -= mark >= 1 ? 1 : 0;
                action = action * odds.Length + Obedience.Draw(odds, mark * total);
            }
            return action;
        }

        public static int Size(Actions actions) => Array.FindAll(actions.Values, values => values.Length > 1).Length;
    }
}
