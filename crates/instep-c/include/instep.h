// The C interface of instep. It is the same for every game. docs/bindings.md is the manual.
//
// Version   Call instep_check_version(INSTEP_VERSION) first.
// Errors    Every function gives an InstepCode, and instep_last_error has the text. No panic leaves
//           the library. A null is an error, unless it stands for room of no size. After an error,
//           use no output but the length or count that comes with INSTEP_CODE_SHORT_BUFFER.
// Handles   InstepMatch, InstepServer and InstepFrame are yours until you free them, in any order.
//           A handle is a number and no address, so one that was freed gives an error.
// Pointers  What you pass stays yours, and the library keeps no pointer after the call. It lends
//           you only the arrays of an InstepFrameView.
// Text      All text is UTF-8, and ends with a zero byte.
// Threads   Any function can be called from any thread at any time, even while another thread frees
//           the handle. Freeing waits for the calls that have begun. But no thread may read a
//           frame's arrays while that frame is taken or freed.
//           Free every match and server before you unload the library, or fork.

#ifndef INSTEP_H
#define INSTEP_H

// Generated from the crate instep-c. Do not edit.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The version of this interface. It rises when a program must be compiled again.
#define INSTEP_VERSION 1

// The team of a thing that has none.
#define INSTEP_NO_TEAM 255

// What became of a call.
enum InstepCode
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // It was done.
  INSTEP_CODE_OK = 0,
  // A pointer or a handle is null.
  INSTEP_CODE_NULL = 1,
  // A handle has been freed, is of another kind, or never was one.
  INSTEP_CODE_BAD_HANDLE = 2,
  // The answer does not fit. Nothing is lost: call again with more room.
  INSTEP_CODE_SHORT_BUFFER = 3,
  // A text is not UTF-8.
  INSTEP_CODE_BAD_TEXT = 4,
  // An option, a command or a query is wrong, or the call cannot be done now.
  INSTEP_CODE_REFUSED = 5,
  // A replay is cut short or damaged, or this build plays it differently.
  INSTEP_CODE_BAD_REPLAY = 6,
  // A file, a server or the header is of another game or version.
  INSTEP_CODE_INCOMPATIBLE = 7,
  // The game has panicked. Other matches are not harmed.
  INSTEP_CODE_PANIC = 8,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum InstepCode InstepCode;
#else
typedef int32_t InstepCode;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a match or a server is doing.
enum InstepStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // It has no state yet.
  INSTEP_STATUS_CONNECTING = 0,
  // It waits for the other players.
  INSTEP_STATUS_WAITING = 1,
  // Ticks run, unless it is paused.
  INSTEP_STATUS_PLAYING = 2,
  // This peer's state was wrong, and the right one is on its way.
  INSTEP_STATUS_REPAIRING = 3,
  // It runs ticks that the others have run, or those on the way to a seek's tick.
  INSTEP_STATUS_CATCHING_UP = 4,
  // The connection was lost, and it is making another.
  INSTEP_STATUS_RECONNECTING = 5,
  // The last tick has run. The report has the outcome.
  INSTEP_STATUS_OVER = 6,
  // It cannot go on. The report has the cause.
  INSTEP_STATUS_FAILED = 7,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum InstepStatus InstepStatus;
#else
typedef int32_t InstepStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What is in a cell of the terrain or the fog.
enum InstepTone
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Open ground. In the fog, a cell that is seen.
  INSTEP_TONE_GROUND = 0,
  // Nothing crosses it.
  INSTEP_TONE_OBSTACLE = 1,
  // It stops walking, but not sight.
  INSTEP_TONE_WATER = 2,
  // It is quicker to cross than open ground.
  INSTEP_TONE_ROAD = 3,
  // It is slower to cross than open ground.
  INSTEP_TONE_MUD = 4,
  // It has been seen, and is not seen now.
  INSTEP_TONE_FOG = 5,
  // It has never been seen.
  INSTEP_TONE_UNEXPLORED = 6,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum InstepTone InstepTone;
#else
typedef uint8_t InstepTone;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The memory of one picture of a match. Keep one for each camera.
typedef struct InstepFrame InstepFrame;

// A match that this program plays or watches. It runs on threads of its own. Only starting, stepping
// and freeing it wait for a tick.
typedef struct InstepMatch InstepMatch;

// A match that this program hosts, and has no seat in. It runs on a thread of its own. A call may
// wait for the tick that is running.
typedef struct InstepServer InstepServer;

// A rectangle on the map, by any two opposite corners, in metres.
typedef struct {
  float x0;
  float y0;
  float x1;
  float y1;
} InstepRect;

// Room of yours for an answer in text.
typedef struct {
  // It gets the text and a zero byte. If it is too short, it gets what fits and a zero byte.
  char *data;
  // The bytes at `data`. With 0, `data` may be null.
  size_t capacity;
  // It gets the bytes in the whole text, without the zero byte, even if they did not fit.
  size_t length;
} InstepBuffer;

// Text of yours, in UTF-8, that ends with a zero byte.
typedef const char *InstepText;

// Numbers of rows, or of cells.
typedef struct {
  size_t count;
  const uint32_t *rows;
} InstepRows;

// Square cells of side 1, from the origin, row by row.
typedef struct {
  uint32_t width;
  uint32_t height;
  // Each is an InstepTone.
  const uint8_t *cells;
  // Unless it is whole, the cells that have changed since this frame was last taken.
  InstepRows changed;
  // Whether to draw all of it again.
  bool is_whole;
} InstepLayer;

// The units of breakables, such as a wall's stones. Each array has `count` rows.
typedef struct {
  size_t count;
  // The breakable that each belongs to.
  const uint64_t *ids;
  // Each one's number in its breakable.
  const uint32_t *numbers;
  // The least x, y and z, and then the greatest.
  const float (*bounds)[6];
  // The level of damage, from 0.
  const uint8_t *levels;
  // The level at which each is gone.
  const uint8_t *highest;
  // Unless they are whole, the rows whose levels have changed since this frame was last taken.
  InstepRows changed;
  // Whether to draw all of them again.
  bool is_whole;
} InstepUnits;

// A match at the moment of drawing. Its arrays belong to the InstepFrame, and last until that frame
// is taken again or freed. An empty array is null.
//
// Rows come in no order. To keep an object for each id, apply `vanished`, `renamed` and `appeared`,
// in that order. They cover all that has happened since this frame was last taken.
typedef struct {
  // The newest tick that it shows.
  uint32_t tick;
  // How far things have come from the tick before, from 0 to 1.
  float fraction;
  // The number of things. The next seven arrays have a row for each.
  size_t count;
  const uint64_t *ids;
  // The game's own number for a sprite or a model.
  const uint16_t *looks;
  // A team, or INSTEP_NO_TEAM.
  const uint8_t *teams;
  // The centre's x and y, in metres.
  const float (*places)[2];
  // Radians from +x toward +y.
  const float *facings;
  // The whole width and height.
  const float (*sizes)[2];
  // The game's own numbers, such as health.
  const float (*values)[4];
  size_t vanished_count;
  // The ids of the things that have gone.
  const uint64_t *vanished;
  size_t renamed_count;
  // An old id and its new one, after a rollback. Apply all at once, since two may have swapped.
  const uint64_t (*renamed)[2];
  // The things that are new.
  InstepRows appeared;
  // The things that did not glide to their places.
  InstepRows jumped;
  InstepLayer terrain;
  // It has no cells if all is seen.
  InstepLayer fog;
  InstepUnits units;
} InstepFrameView;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Makes an empty frame.
InstepCode instep_frame_new(InstepFrame **made);

// Frees a frame and its arrays.
InstepCode instep_frame_free(InstepFrame *frame);

// From the next time it is taken, limits a frame to the things that touch a rectangle.
InstepCode instep_frame_set_area(InstepFrame *frame, const InstepRect *area);

// Takes that limit away.
InstepCode instep_frame_clear_area(InstepFrame *frame);

// Gives the name of each look, as a JSON list. It is empty if the game gives no names.
InstepCode instep_frame_look_names(InstepFrame *frame, InstepBuffer *buffer);

// Gives the row of the nearest thing that is drawn within `slack` metres of a point, or -1.
InstepCode instep_frame_at(InstepFrame *frame, float x, float y, float slack, int32_t *row);

// Gives the rows of the things that are drawn in a rectangle, wholly or in part. `count` gets their
// number, even if they did not all fit.
//
// # Safety
// `rows` has room for `capacity` numbers. With 0, it may be null.
InstepCode instep_frame_within(InstepFrame *frame,
                               const InstepRect *area,
                               uint32_t *rows,
                               size_t capacity,
                               size_t *count);

// Fills a picture of `area` with the team of a thing in each pixel, or INSTEP_NO_TEAM. It has all that
// is in sight, whatever the frame's own area.
//
// # Safety
// `teams` has room for `capacity` bytes.
InstepCode instep_frame_minimap(InstepFrame *frame,
                                const InstepRect *area,
                                uint32_t width,
                                uint32_t height,
                                uint8_t *teams,
                                size_t capacity);

// Checks that the library fits the header that you compiled with. Pass INSTEP_VERSION.
InstepCode instep_check_version(uint32_t version);

// Gives the text of the last error on this thread. No call that succeeds changes it, nor does this
// one. In Go, lock the goroutine to its thread around a call and this.
InstepCode instep_last_error(InstepBuffer *buffer);

// Gives the game's `name` and `version`, as a JSON object.
InstepCode instep_about(InstepBuffer *buffer);

// Plays a replay again, and gives what `verify --json` prints. The bytes may be hostile. Whatever is
// wrong with them is in the answer's `verdict`, and is no error of the call: accept only `verified`.
// A cheat can record a match under a Setup of its own, so compare the fingerprint `rules` too.
//
// # Safety
// `replay` has `length` bytes. With 0, it may be null.
InstepCode instep_verify(const uint8_t *replay,
                         size_t length,
                         InstepBuffer *buffer);

// The same for a file, which is read as it is played.
InstepCode instep_verify_file(InstepText path, InstepBuffer *buffer);

// Starts a match. The options are a JSON object. With `{}` it plays alone against bots. The keys
// `host`, `join` and `replay` choose the other ways.
InstepCode instep_match_start(InstepText options, InstepMatch **started);

// Leaves the match, and finishes its replay.
InstepCode instep_match_free(InstepMatch *running);

// Brings a frame to this moment, and points `view` at its arrays. A steady frame allocates nothing.
InstepCode instep_match_take_frame(InstepMatch *running, InstepFrame *frame, InstepFrameView *view);

// Gives a command, in JSON. Its ids are those of the last frame that you took.
InstepCode instep_match_submit(InstepMatch *running, InstepText command);

// Gives the next event as a JSON object, or an empty text if there is none. Poll until then, each
// time you draw.
InstepCode instep_match_poll_event(InstepMatch *running, InstepBuffer *buffer);

// Gives what the match is doing.
InstepCode instep_match_status(InstepMatch *running, InstepStatus *status);

// Gives this player's seat. It is -1 for a spectator, in a replay, and until the player has joined.
InstepCode instep_match_seat(InstepMatch *running, int32_t *seat);

// Gives the status, the outcome or the cause of a failure, and the network's figures, as a JSON object.
InstepCode instep_match_report(InstepMatch *running,
                               InstepBuffer *buffer);

// Gives a host's tickets, as a JSON list of objects with a `seat` and a `ticket`. Each is a secret.
InstepCode instep_match_tickets(InstepMatch *running, InstepBuffer *buffer);

// Gives part of the state as of the last frame, as a JSON object. The query is `{}` for the hash and
// the singletons, `{"id": 5}` for an entity, or `{"with": "squad"}` for a component of every entity.
InstepCode instep_match_state(InstepMatch *running,
                              InstepText query,
                              InstepBuffer *buffer);

// In a match with the option `stepped`, runs one tick. `has_ticked` gets false if the match was over.
InstepCode instep_match_step(InstepMatch *running,
                             bool *has_ticked);

// Limits frames to what a team sees, or with -1 shows all.
InstepCode instep_match_set_sight(InstepMatch *running, int32_t team);

// Stops the clock, or lets it go on. A peer that has joined by a ticket cannot.
InstepCode instep_match_set_paused(InstepMatch *running, bool is_paused);

// Runs the clock this many times as fast. A peer that has joined by a ticket cannot.
InstepCode instep_match_set_speed(InstepMatch *running, double speed);

// Goes to a tick of a replay, or to the nearest that it has.
InstepCode instep_match_seek(InstepMatch *running, uint32_t tick);

// Damages this peer's state, so that a desync and its repair can be watched.
InstepCode instep_match_drill(InstepMatch *running);

// Starts a server. The options are a JSON object. Without the key `host`, it listens on loopback.
InstepCode instep_server_start(InstepText options, InstepServer **started);

// Closes the match, and finishes its replay.
InstepCode instep_server_free(InstepServer *server);

// Gives a ticket for each open seat and then one for spectators, as a JSON list of objects with a
// `seat` and a `ticket`. Each is a secret.
InstepCode instep_server_tickets(InstepServer *server, InstepBuffer *buffer);

// Gives a command as the host, in JSON, for the next tick.
InstepCode instep_server_submit(InstepServer *server, InstepText command);

// Gives the next event as a JSON object, or an empty text if there is none.
InstepCode instep_server_poll_event(InstepServer *server, InstepBuffer *buffer);

// Gives what the server is doing: waiting, playing, over or failed.
InstepCode instep_server_status(InstepServer *server, InstepStatus *status);

// Gives the status, the tick and its hash, the outcome and the peers, as a JSON object.
InstepCode instep_server_report(InstepServer *server, InstepBuffer *buffer);

// As instep_match_state, at the newest tick.
InstepCode instep_server_state(InstepServer *server, InstepText query, InstepBuffer *buffer);

// Starts the clock without waiting for every seat to be filled.
InstepCode instep_server_begin(InstepServer *server);

// Makes the newest tick the last. The match is over once every peer has confirmed it.
InstepCode instep_server_end(InstepServer *server);

// Disconnects the player in a seat, and tells it why. Its ticket stays valid.
InstepCode instep_server_kick(InstepServer *server, uint8_t seat, InstepText why);

// Stops the clock, or lets it go on.
InstepCode instep_server_set_paused(InstepServer *server, bool is_paused);

// Runs the clock this many times as fast.
InstepCode instep_server_set_speed(InstepServer *server, double speed);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* INSTEP_H */
