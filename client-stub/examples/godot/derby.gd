# Plays a derby in the JSON dialect. Attach it to any Node of a Godot 4 scene, and press Space.
# Not run: it is written against Godot's class reference for ENetConnection and ENetPacketPeer.
extends Node

## Carries the whole `result` message.
signal hit(result: Dictionary)

@export var server: String = "127.0.0.1"
@export var port: int = 7420
## A room to join. Leave it empty to make one and start at once.
@export var code: String = ""

var _connection: ENetConnection = ENetConnection.new()
var _peer: ENetPacketPeer
var _me: int = 0
var _turn: int = 0  # 0 unless this player is up.
var _opens_at_ms: int = 0


func _ready() -> void:
	if _connection.create_host(1, 1) == OK:
		_peer = _connection.connect_to_host(server, port, 1)
	if _peer == null:
		_stop()


func _process(_delta: float) -> void:
	while true:
		var event: Array = _connection.service()
		match event[0]:
			ENetConnection.EVENT_NONE:
				break
			ENetConnection.EVENT_CONNECT:
				_send({"type": "join" if code else "create", "protocol": 1, "name": "Godot", "code": code})
			ENetConnection.EVENT_RECEIVE:
				_receive(JSON.parse_string(_peer.get_packet().get_string_from_utf8()))
			_:
				_stop()
				return
	if _turn != 0 and Time.get_ticks_msec() >= _opens_at_ms and Input.is_action_just_pressed("ui_accept"):
		_send({"type": "swing", "turn": _turn, "zone": "perfect", "aim": Input.get_axis("ui_left", "ui_right")})
		_turn = 0


# Godot parses every JSON number as a float, hence each int().
func _receive(message: Dictionary) -> void:
	match message["type"]:
		"error":
			push_error("%s: %s" % [message["code"], message["message"]])
		"joined":
			_me = int(message.get("player", 0))
			print("Watch at ", message["watch_url"])
			if code.is_empty():
				_send({"type": "start"})
		"result":
			print("%s, %d ft" % [message["outcome"], int(message.get("distance_ft", 0))])
			hit.emit(message)
		"ended":
			print("Final score: ", int(message["team_score"]))
			_turn = 0
	if message.has("next"):
		var next: Variant = message["next"]
		_turn = 0
		if next != null and int(next["player"]) == _me:
			_turn = int(next["turn"])
			_opens_at_ms = Time.get_ticks_msec() + int(next["opens_in_ms"])


func _send(message: Dictionary) -> void:
	_peer.send(0, JSON.stringify(message).to_utf8_buffer(), ENetPacketPeer.FLAG_RELIABLE)


func _stop() -> void:
	push_error("No connection to %s:%d. Is dingerd running there?" % [server, port])
	set_process(false)
