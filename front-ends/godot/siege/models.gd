class_name Models
## The meshes, made of simple shapes. Each is one unit wide, stands on y = 0, and faces +x.

const STEEL := Color(0.8, 0.82, 0.85)
const WOOD := Color(0.45, 0.31, 0.18)
const SKIN := Color(0.93, 0.76, 0.6)
const STONE := Color(0.72, 0.71, 0.67)
## A part of this colour has that of its instance, which is its team's.
const TEAM := Color.WHITE


## A MultiMesh whose instances each have a colour and four values.
static func multimesh(mesh: Mesh) -> MultiMesh:
	var made := MultiMesh.new()
	made.transform_format = MultiMesh.TRANSFORM_3D
	made.use_colors = true
	made.use_custom_data = true
	made.mesh = mesh
	return made


## The mesh for a look's name. What has no model of its own is a foot soldier.
static func of(look: String) -> Mesh:
	var mesh := ArrayMesh.new()
	match look:
		"arrow":
			add(mesh, box(1.0, 0.07, 0.07), Vector3(0, 1.4, 0), SKIN)
		"keep":
			add(mesh, box(0.08, 2.4, 0.08), Vector3(0, 1.2, 0), WOOD)
			add(mesh, box(0.9, 0.6, 0.03), Vector3(0.49, 2.05, 0), TEAM)
		"prize":
			add(mesh, ring(0.485, 0.5, 64), Vector3(0, 0.005, 0), TEAM)
		"fixture":
			add(mesh, cone(0.5, 1.5, 0.42), Vector3(0, 0.75, 0), STONE)
			add(mesh, cone(0.58, 0.7), Vector3(0, 1.85, 0), TEAM)
		"catapult":
			add(mesh, box(1.6, 0.4, 1.0), Vector3(0, 0.3, 0), WOOD)
			add(mesh, box(0.3, 1.0, 0.9), Vector3(0.3, 0.9, 0), TEAM)
			add(mesh, ball(0.25), Vector3(-0.6, 0.7, 0), STONE)
		"boat":
			add(mesh, box(2.0, 0.35, 0.8), Vector3(0, 0.15, 0), WOOD)
			add(mesh, cone(0.5, 1.6), Vector3(0, 1.2, 0), TEAM)
		"hawk":
			add(mesh, box(1.6, 0.3, 0.4), Vector3(0, 7, 0), WOOD)
			add(mesh, box(0.7, 0.1, 3.0), Vector3(0.1, 7, 0), TEAM)
		"knight":
			add(mesh, box(1.4, 0.8, 0.5), Vector3(0, 0.5, 0), WOOD)
			add(mesh, cone(0.35, 0.8, 0.25), Vector3(0, 1.2, 0), TEAM)
			add(mesh, ball(0.2), Vector3(0, 1.75, 0), STEEL)
			add(mesh, box(1.8, 0.07, 0.07), Vector3(0.6, 1.25, 0.35), STEEL)
		_:
			var is_archer := look == "archer"
			# It is held upright, since the rules give foot soldiers no facing.
			var weapon := box(0.07, 1.5, 0.07) if is_archer else box(0.13, 1.1, 0.06)
			add(mesh, cone(0.48, 1.3, 0.32), Vector3(0, 0.65, 0), TEAM)
			add(mesh, ball(0.26), Vector3(0, 1.5, 0), SKIN if is_archer else STEEL)
			add(mesh, weapon, Vector3(0.45, 1.2, 0.2), WOOD if is_archer else STEEL)
	return mesh


static func add(mesh: ArrayMesh, part: PrimitiveMesh, at: Vector3, color: Color) -> void:
	var tool := SurfaceTool.new()
	tool.append_from(part, 0, Transform3D(Basis(), at))
	tool.set_material(paint(color))
	tool.commit(mesh)


static func paint(color: Color) -> StandardMaterial3D:
	var material := StandardMaterial3D.new()
	material.albedo_color = color
	material.vertex_color_use_as_albedo = color == TEAM
	material.vertex_color_is_srgb = true
	return material


static func glow(color: Color) -> StandardMaterial3D:
	var material := paint(color)
	material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	return material


static func box(length: float, height: float, width: float) -> PrimitiveMesh:
	var mesh := BoxMesh.new()
	mesh.size = Vector3(length, height, width)
	return mesh


static func cone(radius: float, height: float, top_radius := 0.0) -> PrimitiveMesh:
	var mesh := CylinderMesh.new()
	mesh.bottom_radius = radius
	mesh.top_radius = top_radius
	mesh.height = height
	mesh.radial_segments = 8
	mesh.rings = 0
	return mesh


static func ball(radius: float) -> PrimitiveMesh:
	var mesh := SphereMesh.new()
	mesh.radius = radius
	mesh.height = 2.0 * radius
	mesh.radial_segments = 6
	mesh.rings = 2
	return mesh


static func ring(inner_radius: float, outer_radius: float, sides := 16) -> PrimitiveMesh:
	var mesh := TorusMesh.new()
	mesh.inner_radius = inner_radius
	mesh.outer_radius = outer_radius
	mesh.rings = sides
	mesh.ring_segments = 3
	return mesh
