using System;
using static Mockingbird.Core.Runtime.Maths;

namespace Mockingbird.Core.Runtime
{
    /// <summary>A practised Q table: several overlapping grids over the features, whose cells' values add up.</summary>
    internal sealed class Table : IPolicy
    {
        const int MOST_TERMS = 1 << 16;

        readonly int[] columns, strides, starts;
        readonly float[] low, high, gains, shifts, values, totals;

        public int MemorySize => 0;

        public Table(Value part, int features, int actions)
        {
            int used = part["columns"].Side(0), grids = part["starts"].Side(0), cells = part["values"].Side(0);
            Require((long)grids * used <= MOST_TERMS && cells <= 1 << 24);
            (columns, starts) = (part["columns"].Ints(below: features, used), part["starts"].Ints(below: cells, grids));
            (low, high) = (part["low"].Floats(used), part["high"].Floats(used));
            (gains, shifts) = (part["gains"].Floats(grids, used), part["shifts"].Floats(grids, used));
            strides = part["strides"].Ints(below: int.MaxValue, grids, used);
            (values, totals) = (part["values"].Floats(cells, actions), new float[actions]);

            // Cells rise with every feature, so if the highest corner is in the table, all are.
            for (int term = 0; term < gains.Length; term++)
                Require(gains[term] >= 0 && shifts[term] >= 0 && high[term % used] >= low[term % used]);
            float[] corner = Make(features, _ => float.MaxValue);
            for (int grid = 0; grid < grids; grid++) Require(Cell(grid, corner) < cells);
        }

        public float[] Outputs(float[] obs, float[] memory)
        {
            totals.Clear(0, totals.Length);
            for (int grid = 0; grid < starts.Length; grid++)
            {
                int row = (int)Cell(grid, obs) * totals.Length;
                for (int action = 0; action < totals.Length; action++) totals[action] += values[row + action];
            }
            return totals;
        }

        double Cell(int grid, float[] obs)
        {
            double cell = starts[grid];
            for (int k = 0, term = grid * columns.Length; k < columns.Length; k++, term++)
            {
                // The casts round each step as NumPy does, so that a value on a cell's edge falls on the same side.
                float inside = (float)(Clip(obs[columns[k]], low[k], high[k]) - low[k]);
                cell += Math.Floor((float)((float)(gains[term] * inside) + shifts[term])) * strides[term];
            }
            return cell;
        }
    }
}
