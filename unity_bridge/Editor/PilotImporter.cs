using System.IO;
using Mockingbird.Core;
using UnityEditor.AssetImporters;

namespace Mockingbird.Editor
{
    /// <summary>Makes a PilotAsset of each `.pilot` file in Assets.</summary>
    [ScriptedImporter(1, "pilot")]
    internal sealed class PilotImporter : ScriptedImporter
    {
        public override void OnImportAsset(AssetImportContext ctx)
        {
            try
            {
                PilotAsset asset =
                    PilotAsset.From(PilotFile.Read(ctx.assetPath), Path.GetFileNameWithoutExtension(ctx.assetPath));
                ctx.AddObjectToAsset("pilot", asset);
                ctx.SetMainObject(asset);
            }
            catch (Problem problem)
            {
                ctx.LogImportError($"Mockingbird: {problem.Message}");
            }
        }
    }
}
