// Each function, with each argument that can be wrong.

#include <math.h>
#include <pthread.h>

#include "suite.h"

static const InstepRect AREA = {0, 0, 9, 9};
static const char SPAWN[] = JSON({"Spawn": {"at": [1, 1], "facing": 0, "team": 0}});

// One handle of each kind, with a thing in the frame and an event in each queue.
static InstepMatch *match;
static InstepServer *server;
static InstepFrame *frame;

static InstepFrameView view;
static InstepStatus status;
static int32_t number;
static uint32_t rows[4];
static uint8_t teams[4];
static size_t count;
static bool truth;

static void open_all(void) {
    match = start_stepped();
    play(match, SPAWN);
    OK(instep_frame_new(&frame));
    OK(instep_match_take_frame(match, frame, &view));
    OK(instep_server_start("", &server));
}

static void free_all(void) {
    OK(instep_match_free(match));
    OK(instep_frame_free(frame));
    OK(instep_server_free(server));
}

static void refuse_handles(InstepCode code, void *no_match, void *no_server, void *no_frame) {
    EXPECT(code, "match", instep_match_free(no_match));
    EXPECT(code, "match", instep_match_take_frame(no_match, frame, &view));
    REQUIRE(view.count == 0 && !view.ids);
    EXPECT(code, "frame", instep_match_take_frame(match, no_frame, &view));
    EXPECT(code, "match", instep_match_submit(no_match, SPAWN));
    EXPECT(code, "match", instep_match_poll_event(no_match, &answer));
    EXPECT(code, "match", instep_match_status(no_match, &status));
    EXPECT(code, "match", instep_match_seat(no_match, &number));
    EXPECT(code, "match", instep_match_report(no_match, &answer));
    EXPECT(code, "match", instep_match_tickets(no_match, &answer));
    EXPECT(code, "match", instep_match_state(no_match, "", &answer));
    EXPECT(code, "match", instep_match_step(no_match, &truth));
    EXPECT(code, "match", instep_match_set_sight(no_match, 0));
    EXPECT(code, "match", instep_match_set_paused(no_match, false));
    EXPECT(code, "match", instep_match_set_speed(no_match, 1));
    EXPECT(code, "match", instep_match_seek(no_match, 0));
    EXPECT(code, "match", instep_match_drill(no_match));

    EXPECT(code, "server", instep_server_free(no_server));
    EXPECT(code, "server", instep_server_tickets(no_server, &answer));
    EXPECT(code, "server", instep_server_submit(no_server, SPAWN));
    EXPECT(code, "server", instep_server_poll_event(no_server, &answer));
    EXPECT(code, "server", instep_server_status(no_server, &status));
    EXPECT(code, "server", instep_server_report(no_server, &answer));
    EXPECT(code, "server", instep_server_state(no_server, "", &answer));
    EXPECT(code, "server", instep_server_begin(no_server));
    EXPECT(code, "server", instep_server_end(no_server));
    EXPECT(code, "server", instep_server_kick(no_server, 0, ""));
    EXPECT(code, "server", instep_server_set_paused(no_server, false));
    EXPECT(code, "server", instep_server_set_speed(no_server, 1));

    EXPECT(code, "frame", instep_frame_free(no_frame));
    EXPECT(code, "frame", instep_frame_set_area(no_frame, &AREA));
    EXPECT(code, "frame", instep_frame_clear_area(no_frame));
    EXPECT(code, "frame", instep_frame_look_names(no_frame, &answer));
    EXPECT(code, "frame", instep_frame_at(no_frame, 0, 0, 0, &number));
    EXPECT(code, "frame", instep_frame_within(no_frame, &AREA, rows, 4, &count));
    EXPECT(code, "frame", instep_frame_minimap(no_frame, &AREA, 2, 2, teams, 4));
}

void test_bad_handles(void) {
    open_all();
    void *freed[] = {match, server, frame};
    free_all();
    // These must not take the freed ones' places.
    open_all();
    refuse_handles(INSTEP_CODE_NULL, NULL, NULL, NULL);
    refuse_handles(INSTEP_CODE_BAD_HANDLE, freed[0], freed[1], freed[2]);
    refuse_handles(INSTEP_CODE_BAD_HANDLE, frame, match, server);
    refuse_handles(INSTEP_CODE_BAD_HANDLE, &view, (void *)1, (void *)UINTPTR_MAX);
    free_all();
}

static void refuse_buffer(InstepCode code, const char *words, InstepBuffer *buffer) {
    EXPECT(code, words, instep_about(buffer));
    EXPECT(code, words, instep_verify(teams, sizeof teams, buffer));
    EXPECT(code, words, instep_verify_file("zoo.replay", buffer));
    EXPECT(code, words, instep_frame_look_names(frame, buffer));
    EXPECT(code, words, instep_match_poll_event(match, buffer));
    EXPECT(code, words, instep_match_report(match, buffer));
    EXPECT(code, words, instep_match_tickets(match, buffer));
    EXPECT(code, words, instep_match_state(match, "", buffer));
    EXPECT(code, words, instep_server_tickets(server, buffer));
    EXPECT(code, words, instep_server_report(server, buffer));
    EXPECT(code, words, instep_server_state(server, "", buffer));
    REQUIRE(instep_last_error(buffer) == code);
}

void test_nulls(void) {
    const InstepCode null = INSTEP_CODE_NULL;
    open_all();
    refuse_buffer(null, "`buffer`", NULL);
    refuse_buffer(null, "`buffer->data`", &(InstepBuffer){.capacity = 100});
    EXPECT(null, "`buffer`", instep_server_poll_event(server, NULL));
    EXPECT(null, "`replay`", instep_verify(NULL, 10, &answer));
    EXPECT(null, "`started`", instep_match_start(JSON({"record": "never.replay"}), NULL));
    EXPECT(null, "`started`", instep_server_start(JSON({"record": "never.replay"}), NULL));
    REQUIRE(!fopen("never.replay", "r"));
    EXPECT(null, "`view`", instep_match_take_frame(match, frame, NULL));
    EXPECT(null, "`status`", instep_match_status(match, NULL));
    EXPECT(null, "`seat`", instep_match_seat(match, NULL));
    EXPECT(null, "`has_ticked`", instep_match_step(match, NULL));
    EXPECT(null, "`status`", instep_server_status(server, NULL));
    EXPECT(null, "`made`", instep_frame_new(NULL));
    EXPECT(null, "`area`", instep_frame_set_area(frame, NULL));
    EXPECT(null, "`row`", instep_frame_at(frame, 0, 0, 0, NULL));
    EXPECT(null, "`area`", instep_frame_within(frame, NULL, rows, 4, &count));
    EXPECT(null, "`rows`", instep_frame_within(frame, &AREA, NULL, 4, &count));
    EXPECT(null, "`count`", instep_frame_within(frame, &AREA, rows, 4, NULL));
    EXPECT(null, "`area`", instep_frame_minimap(frame, NULL, 2, 2, teams, 4));
    EXPECT(null, "`teams`", instep_frame_minimap(frame, &AREA, 2, 2, NULL, 4));
    // None of them has run a tick.
    OK(instep_match_take_frame(match, frame, &view));
    REQUIRE(view.tick == 1);

    const InstepRect nowhere = {NAN, NAN, NAN, INFINITY};
    OK(instep_frame_at(frame, NAN, INFINITY, NAN, &number));
    REQUIRE(number == -1);
    OK(instep_frame_minimap(frame, &nowhere, 2, 2, teams, 4));
    OK(instep_frame_minimap(frame, &AREA, 0, 2, teams, 4));
    EXPECT(INSTEP_CODE_REFUSED, "NaN", instep_match_set_speed(match, NAN));
    EXPECT(INSTEP_CODE_REFUSED, "NaN", instep_server_set_speed(server, NAN));
    free_all();
}

void test_short_buffers(void) {
    const InstepCode is_short = INSTEP_CODE_SHORT_BUFFER;
    open_all();
    // On the heap, so that valgrind sees a byte too many.
    for (size_t capacity = 0; capacity <= 2; capacity++) {
        InstepBuffer buffer = {.data = capacity ? malloc(capacity) : NULL, .capacity = capacity};
        refuse_buffer(is_short, "needs room", &buffer);
        REQUIRE(capacity == 0 || strlen(buffer.data) == capacity - 1);
        free(buffer.data);
    }
    EXPECT(is_short, "needs room", instep_server_poll_event(server, &(InstepBuffer){0}));

    // The event that did not fit has been kept.
    InstepBuffer exact = {0};
    EXPECT(is_short, "needs room", instep_match_poll_event(match, &exact));
    exact.data = malloc(exact.length + 1);
    exact.capacity = exact.length;
    EXPECT(is_short, "needs room", instep_match_poll_event(match, &exact));
    exact.capacity++;
    OK(instep_match_poll_event(match, &exact));
    REQUIRE(strlen(exact.data) == exact.length && strstr(exact.data, "joined"));
    free(exact.data);
    InstepMatch *twin = start_stepped();
    play(twin, SPAWN);
    int events[2] = {1, 0};
    for (int which = 0; which < 2; which++) {
        while (OK(instep_match_poll_event(which ? twin : match, &answer)), answer.length > 0) {
            events[which]++;
        }
    }
    REQUIRE(events[0] == events[1]);
    OK(instep_match_free(twin));

    // No character is cut in two.
    char cut[12];
    InstepBuffer names = {.data = cut, .capacity = sizeof cut};
    EXPECT(is_short, "needs room", instep_frame_look_names(frame, &names));
    REQUIRE(strcmp(cut, "[\"none\",\"b") == 0);

    EXPECT(is_short, "1 rows", instep_frame_within(frame, &AREA, NULL, 0, &count));
    REQUIRE(count == 1);
    EXPECT(is_short, "pixels", instep_frame_minimap(frame, &AREA, 2, 3, teams, 4));
    EXPECT(is_short, "pixels", instep_frame_minimap(frame, &AREA, 1 << 16, 1 << 16, teams, 4));
    free_all();
}

static void refuse_text(InstepCode code, const char *words, const char *text) {
    InstepMatch *no_match = match;
    InstepServer *no_server = server;
    EXPECT(code, words, instep_match_start(text, &no_match));
    EXPECT(code, words, instep_server_start(text, &no_server));
    REQUIRE(!no_match && !no_server);
    EXPECT(code, words, instep_match_submit(match, text));
    EXPECT(code, words, instep_match_state(match, text, &answer));
    EXPECT(code, words, instep_server_submit(server, text));
    EXPECT(code, words, instep_server_state(server, text, &answer));
    if (code != INSTEP_CODE_REFUSED) {
        EXPECT(code, words, instep_server_kick(server, 0, text));
        EXPECT(code, words, instep_verify_file(text, &answer));
    }
}

void test_bad_text(void) {
    open_all();
    refuse_text(INSTEP_CODE_NULL, "is null", NULL);
    refuse_text(INSTEP_CODE_BAD_TEXT, "not UTF-8", "{\"\xff\": 1}");
    refuse_text(INSTEP_CODE_BAD_TEXT, "not UTF-8", "\xed\xa0\x80");
    refuse_text(INSTEP_CODE_REFUSED, "JSON", "{");
    refuse_text(INSTEP_CODE_REFUSED, "nonsense", JSON({"nonsense": 1}));
    const size_t sizes[] = {1000, (1 << 20) + 1};
    for (size_t which = 0; which < LENGTH(sizes); which++) {
        char *deep = memset(calloc(sizes[which] + 1, 1), '[', sizes[which]);
        refuse_text(INSTEP_CODE_REFUSED, "JSON", deep);
        free(deep);
    }
    EXPECT(INSTEP_CODE_REFUSED, "did you mean `Dig`", instep_match_submit(match, JSON({"Dg": 1})));
    EXPECT(INSTEP_CODE_REFUSED, "0 to 255", instep_match_submit(match, JSON({"Dig": 256})));
    // As an editor on Windows saves it.
    OK(instep_match_submit(match, "\xef\xbb\xbf{\r\n\"Dig\": 1}\r\n"));
    free_all();
}

static void *take_frames_until_freed(void *has_begun) {
    InstepFrameView own;
    InstepCode code = instep_match_take_frame(match, frame, &own);
    pthread_barrier_wait(has_begun);
    while (code == INSTEP_CODE_OK) {
        code = instep_match_take_frame(match, frame, &own);
    }
    EXPECT(INSTEP_CODE_BAD_HANDLE, "was freed", code);
    return NULL;
}

void test_freeing_during_a_call(void) {
    pthread_t threads[2];
    pthread_barrier_t has_begun;
    open_all();
    pthread_barrier_init(&has_begun, NULL, LENGTH(threads) + 1);
    for (size_t which = 0; which < LENGTH(threads); which++) {
        REQUIRE(pthread_create(&threads[which], NULL, take_frames_until_freed, &has_begun) == 0);
    }
    pthread_barrier_wait(&has_begun);
    free_all();
    for (size_t which = 0; which < LENGTH(threads); which++) {
        pthread_join(threads[which], NULL);
    }
    pthread_barrier_destroy(&has_begun);
    // Their errors are their own.
    OK(instep_last_error(&answer));
    REQUIRE(!strstr(answer.data, "was freed"));
}

static void *ask_until_freed(void *has_begun) {
    InstepStatus own;
    pthread_barrier_wait(has_begun);
    while (instep_server_status(server, &own) == INSTEP_CODE_OK) {
    }
    return NULL;
}

void test_freeing_finishes_the_replay(void) {
    pthread_t thread;
    pthread_barrier_t has_begun;
    OK(instep_server_start(JSON({"bot_seats": [0, 1], "record": "freed.replay"}), &server));
    pthread_barrier_init(&has_begun, NULL, 2);
    REQUIRE(pthread_create(&thread, NULL, ask_until_freed, &has_begun) == 0);
    pthread_barrier_wait(&has_begun);
    wait_a_frame();
    OK(instep_server_free(server));
    OK(instep_verify_file("freed.replay", &answer));
    ANSWERED("\"verdict\":\"verified\"");
    pthread_join(thread, NULL);
    pthread_barrier_destroy(&has_begun);
}
