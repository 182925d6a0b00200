// What the Unity sample uses of Unity, so that its use of the binding is at least compiled.

namespace UnityEngine
{
    public class MonoBehaviour { }

    public class Mesh { }

    public class Material { }

    [System.AttributeUsage(System.AttributeTargets.Field)]
    public sealed class SerializeFieldAttribute : System.Attribute { }

    [System.AttributeUsage(System.AttributeTargets.Field)]
    public sealed class TooltipAttribute : System.Attribute
    {
        public TooltipAttribute(string text) { }
    }

    public struct Vector3
    {
        public Vector3(float x, float y, float z) { }
    }

    public struct Quaternion
    {
        public static Quaternion Euler(float x, float y, float z) => default;
    }

    public struct Matrix4x4
    {
        public static Matrix4x4 TRS(Vector3 place, Quaternion turn, Vector3 size) => default;
    }

    public static class Mathf
    {
        public const float Rad2Deg = 57.29578f;
    }

    public static class Graphics
    {
        public static void DrawMeshInstanced(Mesh mesh, int submesh, Material material, Matrix4x4[] matrices, int count) { }
    }
}
