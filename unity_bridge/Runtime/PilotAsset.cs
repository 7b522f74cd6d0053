using UnityEngine;

namespace Mockingbird
{
    /// <summary>
    /// What a `.pilot` file in Assets becomes. A Pilot that is given one needs no program and no files.
    /// </summary>
    [PreferBinarySerialization]
    public sealed class PilotAsset : ScriptableObject
    {
        [SerializeField, HideInInspector]
        byte[] file = System.Array.Empty<byte>();

        internal byte[] File => file;

        /// <summary>Also for a pilot that the game has downloaded. It is checked when it first flies.</summary>
        public static PilotAsset From(byte[] file, string name)
        {
            PilotAsset asset = CreateInstance<PilotAsset>();
            (asset.file, asset.name) = (file, name);
            return asset;
        }
    }
}
