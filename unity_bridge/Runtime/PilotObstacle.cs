using System.Collections.Generic;
using Mockingbird.Core;
using UnityEngine;

namespace Mockingbird
{
    /// <summary>Something that pilots keep clear of, such as the player or a wreck.</summary>
    [AddComponentMenu("Mockingbird/Pilot Obstacle"), DisallowMultipleComponent]
    public sealed class PilotObstacle : MonoBehaviour
    {
        static readonly List<PilotObstacle> Enabled = new List<PilotObstacle>();

        [Tooltip("Its size. At 0, it is measured from its colliders.")]
        public float radius;

        internal static void AddAll(List<Obstacle> obstacles, Course course)
        {
            foreach (PilotObstacle each in Enabled)
            {
                if (each.TryGetComponent(out Pilot pilot) && pilot.IsFlying) continue; // it would flee from itself
                MotionTracker motion = MotionTracker.Of(each);
                PlaneState now = motion.State;
                float radius = motion.Radius(each.radius);
                obstacles.Add(new Obstacle(course.Place(now.Position), now.Velocity.Plain(), radius));
            }
        }

        void OnEnable() => Enabled.Add(this);

        void OnDisable() => Enabled.Remove(this);
    }
}
