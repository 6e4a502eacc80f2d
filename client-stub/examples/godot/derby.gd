# Plays a derby in the JSON dialect. Attach it to any Node of a Godot 4 scene, and press Space.
# Not run: it is written against Godot's class reference for WebSocketPeer.
extends Node

## Carries the whole `result` message.
signal hit(result: Dictionary)

## Beyond this machine use wss://, so that the traffic is encrypted.
@export var url: String = "ws://127.0.0.1:7420/api/play"
## A room to join. Leave it empty to make one and start at once.
@export var code: String = ""

var _socket: WebSocketPeer = WebSocketPeer.new()
var _has_asked: bool = false
var _me: int = 0
var _turn: int = 0  # 0 unless this player is up.
var _opens_at_ms: int = 0


func _ready() -> void:
	# The default holds less than the longest message.
	_socket.inbound_buffer_size = 1 << 18
	if _socket.connect_to_url(url) != OK:
		_stop()


func _process(_delta: float) -> void:
	_socket.poll()
	while _socket.get_available_packet_count() > 0:
		_receive(JSON.parse_string(_socket.get_packet().get_string_from_utf8()))
	if _socket.get_ready_state() == WebSocketPeer.STATE_CLOSED:
		_stop()
	if _socket.get_ready_state() != WebSocketPeer.STATE_OPEN:
		return
	if not _has_asked:
		_has_asked = true
		_send({"type": "join" if code else "create", "protocol": 1, "name": "Godot", "code": code})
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
	_socket.send_text(JSON.stringify(message))


func _stop() -> void:
	push_error("No connection to %s. Is dingerd running there? %s" % [url, _socket.get_close_reason()])
	set_process(false)
