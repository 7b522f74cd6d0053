using static Mockingbird.Core.Runtime.Maths;

namespace Mockingbird.Core.Runtime
{
    /// <summary>A game's controls as plain arrays. Actions count through the stepped ones, the last fastest.</summary>
    internal sealed class Actions
    {
        public readonly float[][] Values; // by control; none for an analogue one
        public readonly float[] Low, High;
        public readonly int Count, OutputCount;

        public Actions(Game game)
        {
            Values = Make(game.Controls.Count, c => game.Controls[c].values);
            (Low, High) = (new float[Values.Length], new float[Values.Length]);
            Count = OutputCount = game.ActionCount;
            for (int c = 0; c < Values.Length; c++)
            {
                Control control = game.Controls[c];
                if (control.IsAnalogue) OutputCount++;
                (Low[c], High[c]) = control.IsAnalogue ? (control.low, control.high) : (Values[c][0], Values[c][0]);
                foreach (float value in Values[c]) (Low[c], High[c]) = (Min(Low[c], value), Max(High[c], value));
            }
        }

        /// <summary>Sums the odds of the actions that give each control each value. It spoils `odds`.</summary>
        public void ByControl(float[] odds, float[][] sums)
        {
            for (int c = 0, count = Count; c < Values.Length; c++)
            {
                float[] sum = sums[c];
                if (sum.Length == 0) continue;
                count /= sum.Length;
                for (int v = 0; v < sum.Length; v++)
                {
                    float total = 0;
                    for (int rest = 0; rest < count; rest++)
                    {
                        float each = odds[v * count + rest];
                        total += each;
                        if (v > 0) odds[rest] += each;
                    }
                    sum[v] = total;
                }
            }
        }
    }
}
