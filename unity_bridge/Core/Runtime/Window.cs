using System;
using static Mockingbird.Core.Runtime.Maths;

namespace Mockingbird.Core.Runtime
{
    /// <summary>A practised Q network, which sees the present frame and a few before it.</summary>
    internal sealed class Window : IPolicy
    {
        readonly Network network;
        readonly float[] frames;

        /// <summary>A 1 once the agent has seen a frame, and then its past frames.</summary>
        public int MemorySize { get; }

        public Window(Value part, int features, int outputs)
        {
            float past = part["past"].NotNegative();
            Require(features * (past + 1) <= Game.MostFeatures && past == (int)past);
            frames = new float[features * ((int)past + 1)];
            network = new Network(part["network"], frames.Length, outputs);
            MemorySize = past > 0 ? 1 + frames.Length - features : 0;
        }

        public float[] Outputs(float[] obs, float[] memory)
        {
            if (MemorySize == 0) return network.Run(obs);
            for (int at = 1; memory[0] == 0 && at < MemorySize; at += obs.Length) obs.CopyTo(memory, at);
            memory[0] = 1;
            obs.CopyTo(frames, 0);
            Array.Copy(memory, 1, frames, obs.Length, MemorySize - 1);
            Array.Copy(frames, 0, memory, 1, MemorySize - 1);
            return network.Run(frames);
        }
    }
}
