using System;
using System.Runtime.InteropServices;

namespace Mockingbird.Core
{
    /// <summary>One tick's question about all planes, or its answer. Its arrays only ever grow.</summary>
    internal sealed class Round
    {
        public struct Row
        {
            public int Number, Action;
            public long Life;
            public float Obedience; // 0 for the model's own
            public bool Reset;
        }

        public long Id, Model;
        public int Count;
        public bool WantsMeans;
        public Row[] Rows = Array.Empty<Row>();

        /// <summary>Row by row: features in a question, and controls in an answer.</summary>
        public float[] Numbers = Array.Empty<float>();

        public void Reserve(int rows, int width)
        {
            if (rows > Rows.Length) (Rows, Numbers) = (new Row[2 * rows], new float[2 * rows * width]);
        }

        public Packer PackAct(Packer packer, Game game)
        {
            int resets = 0;
            bool alike = true;
            for (int row = 0; row < Count; row++)
            {
                if (Rows[row].Reset) resets++;
                alike &= Rows[row].Obedience == Rows[0].Obedience;
            }
            bool withObedience = !alike || Rows[0].Obedience != 0;

            packer.Message("act", 4 + (game.Scale == null ? 0 : 1) + (withObedience ? 1 : 0) + (WantsMeans ? 1 : 0));
            packer.Text("id").Whole(Id).Text("obs").Floats(Numbers.AsSpan(0, Count * game.Features.Count));
            packer.Text("pilots").List(Count);
            for (int row = 0; row < Count; row++) packer.Whole(Rows[row].Number);
            packer.Text("reset").List(resets);
            for (int row = 0; row < Count; row++)
            {
                if (Rows[row].Reset) packer.Whole(Rows[row].Number);
            }
            game.Scale?.PackField(packer);
            if (WantsMeans) packer.Text("controls").Text("mean");
            if (!withObedience) return packer;

            packer.Text("obedience");
            if (alike) return packer.Number(Rows[0].Obedience);
            packer.List(Count);
            for (int row = 0; row < Count; row++)
                _ = Rows[row].Obedience == 0 ? packer.Nil() : packer.Number(Rows[row].Obedience);
            return packer;
        }

        /// <summary>Becomes the answer to a question. False if the reply does not fit the game.</summary>
        public bool ReadActions(Value reply, Round question, Game game)
        {
            (Id, Count, WantsMeans) = (question.Id, question.Count, question.WantsMeans);
            Model = (long)reply["model"].Number;
            Reserve(Count, game.Controls.Count);
            Array.Copy(question.Rows, Rows, Count);

            Value actions = reply["actions"];
            ReadOnlySpan<byte> controls = reply["controls"].Bytes;
            if (actions.Count != Count) return false;
            if (WantsMeans || game.HasAnalogue)
            {
                if (controls.Length != sizeof(float) * Count * game.Controls.Count) return false;
                controls.CopyTo(MemoryMarshal.AsBytes(Numbers.AsSpan()));
            }
            int row = 0;
            foreach (Value action in actions)
            {
                if (!game.IsAction(action.Number)) return false;
                Rows[row++].Action = (int)action.Number;
            }
            return true;
        }
    }
}
