using System;

namespace Mockingbird
{
    /// <summary>Supplies the features that are listed in the Course. A plane's come after its 25.</summary>
    public interface IFeatures
    {
        /// <summary>Write one number for each listed feature, in order.</summary>
        void Observe(Span<float> features);
    }

    /// <summary>
    /// Connects a vehicle with the controls that are listed in the Course, such as a kart, or a plane with a gun.
    /// Its nose points along its own +z. Its state comes from an IPlane, a Rigidbody or else its transform.
    /// </summary>
    public interface IVehicle
    {
        /// <summary>Write the controls that applied in the tick just ended, in the Course's order.</summary>
        void GetControls(Span<float> controls);

        /// <summary>Use these controls in the coming tick.</summary>
        void SetControls(Span<float> controls);
    }

    /// <summary>Connects whatever the player controls in a game that has no vehicle.</summary>
    public interface IAgent : IFeatures
    {
        /// <summary>Write the controls that applied in the tick just ended, in the Course's order.</summary>
        void GetControls(Span<float> controls);

        /// <summary>Use these controls in the coming tick.</summary>
        void SetControls(Span<float> controls);
    }
}
