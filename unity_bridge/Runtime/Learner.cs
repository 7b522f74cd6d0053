using System.Collections.Generic;
using Mockingbird.Core;
using UnityEngine;

namespace Mockingbird
{
    /// <summary>
    /// Lets the agent or plane that it sits on learn from rewards, through its course's PracticeService.
    /// </summary>
    [AddComponentMenu("Mockingbird/Learner"), DisallowMultipleComponent]
    public sealed class Learner : MonoBehaviour
    {
        internal static readonly List<Learner> Enabled = new List<Learner>();

        [Tooltip("If empty, the scene's Course. It needs a Practice Service beside it.")]
        public Course course;

        Practice practice;
        int row;

        /// <summary>Rewards the last action; a negative amount punishes it. Amounts within one step add up.</summary>
        public void Reward(float amount) => practice?.Reward(row, amount);

        /// <summary>The agent died. Respawn it in the same step.</summary>
        public void EndLife() => End(died: true);

        /// <summary>
        /// The life ended through no fault of the agent's, as by a time limit. Respawn it in the same step.
        /// </summary>
        public void CutOff() => End(died: false);

        internal void Join(Practice practice, int row) => (this.practice, this.row) = (practice, row);

        void End(bool died)
        {
            practice?.EndLife(row, died);
            MotionTracker.Jumped(this);
        }

        void OnEnable() => Enabled.Add(this);

        void OnDisable() => Enabled.Remove(this);
    }
}
