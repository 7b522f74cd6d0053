using System;
using System.Collections.Generic;
using UnityEngine;

namespace Mockingbird
{
    /// <summary>
    /// How a vehicle, a target or an obstacle moves: from its IPlane, its Rigidbody, or else the changes in its pose,
    /// whether it is moved each tick or each frame. The other components add this where they need it.
    /// </summary>
    [AddComponentMenu(""), DisallowMultipleComponent]
    internal sealed class MotionTracker : MonoBehaviour
    {
        static readonly List<MotionTracker> Enabled = new List<MotionTracker>();
        static double tickedAt = -1;

        IPlane plane;
#if MOCKINGBIRD_PHYSICS
        Rigidbody body;
#endif
        // What it gained each second over the last tick, and over the last frame. Null until that has been seen.
        (Vector3 velocity, Vector3 spin)? byTick, byFrame;
        PlaneState? sampled;
        double frameAt;
        float measured;

        public bool IsKnown => IsGiven || (byTick.HasValue && byFrame.HasValue);

        /// <summary>At the end of the last tick.</summary>
        public PlaneState State
        {
            get
            {
                if (plane != null) return plane.State;
#if MOCKINGBIRD_PHYSICS
                if (IsGiven) return PlaneState.Of(body);
#endif
                var (tick, frame, pose) = (byTick ?? default, byFrame ?? default, Pose);
                // A frame may hold no tick or several, so carry what frames did to the tick's own time.
                float ahead = (float)(tickedAt - frameAt);
                Quaternion turn = Quaternion.AngleAxis(Mathf.Rad2Deg * frame.spin.magnitude * ahead, frame.spin);
                return new PlaneState(pose.Position + frame.velocity * ahead, turn * pose.Rotation,
                    tick.velocity + frame.velocity, tick.spin + frame.spin);
            }
        }

#if MOCKINGBIRD_PHYSICS
        bool IsGiven => plane != null || (body != null && !body.isKinematic);
#else
        bool IsGiven => plane != null;
#endif

        PlaneState Pose =>
#if MOCKINGBIRD_PHYSICS
            body != null ? new PlaneState(body.position, body.rotation, default, default) : // never interpolated
#endif
            new PlaneState(transform.position, transform.rotation, default, default);

        public static MotionTracker Of(Component thing) =>
            thing.TryGetComponent(out MotionTracker tracker) ? tracker : thing.gameObject.AddComponent<MotionTracker>();

        /// <summary>The thing has been put somewhere else, which is not motion.</summary>
        public static void Jumped(Component thing)
        {
            if (thing.TryGetComponent(out MotionTracker tracker)) tracker.Forget();
        }

        /// <summary>Call after a tick, before reading any State. Further calls in that tick do nothing.</summary>
        public static void AfterTick()
        {
            if (tickedAt == Time.fixedTimeAsDouble) return;
            tickedAt = Time.fixedTimeAsDouble;
            foreach (MotionTracker tracker in Enabled) tracker.Sample(afterFrame: false);
        }

        /// <summary>Puts what it has moved since the last sample down to this tick, or to this frame.</summary>
        public void Sample(bool afterFrame)
        {
            float seconds = afterFrame ? Time.deltaTime : Time.fixedDeltaTime;
            if (IsGiven) Forget();
            if (IsGiven || seconds == 0) return;
            PlaneState now = Pose;
            if (sampled is PlaneState last)
            {
                Vector3 turn = Turn(now.Rotation * Quaternion.Inverse(last.Rotation));
                var rates = ((now.Position - last.Position) * (1 / seconds), turn * (1 / seconds));
                if (afterFrame) (byFrame, frameAt) = (rates, Time.timeAsDouble);
                else byTick = rates;
            }
            sampled = now;
        }

        void Forget() => (sampled, byTick, byFrame) = (null, null, null);

        /// <summary>Axis times angle, the short way round. ToAngleAxis loses small angles to rounding.</summary>
        static Vector3 Turn(Quaternion turn)
        {
            var axis = new Vector3(turn.x, turn.y, turn.z);
            float sine = axis.magnitude;
            return sine == 0 ? axis : axis * (2 * MathF.Atan(sine / turn.w) / sine);
        }

        /// <summary>The radius that is given, or at 0, one that holds its solid colliders as they first were.</summary>
        public float Radius(float given) => given > 0 ? given : measured > 0 ? measured : measured = MeasureRadius();

        float MeasureRadius()
        {
            float radius = 0;
#if MOCKINGBIRD_PHYSICS
            foreach (Collider part in GetComponentsInChildren<Collider>())
            {
                if (!part.enabled || part.isTrigger) continue;
                Bounds bounds = part.bounds;
                radius = Math.Max(radius, (bounds.center - Pose.Position).magnitude + bounds.extents.magnitude);
            }
#endif
            if (radius > 0) return radius;
            Debug.LogWarning($"Mockingbird: \"{name}\" has no collider, so set its Radius. It counts as 1.", this);
            return 1;
        }

        void OnEnable()
        {
            TryGetComponent(out plane);
#if MOCKINGBIRD_PHYSICS
            TryGetComponent(out body);
#endif
            Forget();
            Enabled.Add(this);
        }

        void OnDisable() => Enabled.Remove(this);

        void LateUpdate() => Sample(afterFrame: true);
    }
}
