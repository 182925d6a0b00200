// Each function, used as it is meant to be.

#include "suite.h"

void test_frames(void) {
    InstepMatch *match = start_stepped();
    InstepFrame *frame;
    InstepFrameView view;
    OK(instep_frame_new(&frame));
    OK(instep_match_set_sight(match, -1));
    OK(instep_match_take_frame(match, frame, &view));
    REQUIRE(view.count == 0 && !view.ids && !view.places && !view.fog.cells);
    REQUIRE(view.terrain.is_whole && view.terrain.width == 4 && view.terrain.height == 2);

    play(match, JSON({"Spawn": {"at": [1.5, 0.25], "facing": {"degrees": 90}, "team": 3}}));
    OK(instep_match_take_frame(match, frame, &view));
    REQUIRE(view.tick == 1 && view.count == 1 && view.ids[0] == 1 && view.teams[0] == 3);
    REQUIRE(view.looks[0] == 1 && view.places[0][0] == 1.5f && view.places[0][1] == 0.25f);
    REQUIRE(view.facings[0] > 1.57f && view.facings[0] < 1.58f && view.sizes[0][1] == 0.5f);
    REQUIRE(view.values[0][3] == -0.25f && view.appeared.count == 1 && view.appeared.rows[0] == 0);
    OK(instep_frame_look_names(frame, &answer));
    ANSWERED("[\"none\",\"bête\"]");
    OK(instep_match_state(match, JSON({"id": 1}), &answer));
    ANSWERED("\"at\":{\"x\":1.5,\"y\":0.25}");

    int32_t row;
    OK(instep_frame_at(frame, 1.9f, 0.25f, 0, &row));
    REQUIRE(row == 0);
    OK(instep_frame_at(frame, 3, 3, 0.5f, &row));
    REQUIRE(row == -1);
    uint8_t teams[8];
    OK(instep_frame_minimap(frame, &(InstepRect){0, 0, 4, 2}, 4, 2, teams, sizeof teams));
    REQUIRE(teams[0] == INSTEP_NO_TEAM && teams[1] == 3 && teams[5] == INSTEP_NO_TEAM);

    OK(instep_frame_set_area(frame, &(InstepRect){20, 20, 10, 10}));
    play(match, JSON({"Dig": 5}));
    OK(instep_match_take_frame(match, frame, &view));
    REQUIRE(view.count == 0 && view.vanished_count == 1 && view.vanished[0] == 1);
    REQUIRE(!view.terrain.is_whole && view.terrain.changed.count == 1);
    REQUIRE(view.terrain.changed.rows[0] == 5 && view.terrain.cells[5] == INSTEP_TONE_WATER);
    OK(instep_frame_clear_area(frame));
    OK(instep_match_take_frame(match, frame, &view));

    play(match, JSON({"Shape": [[[1, 1], false], [[2, 0], true]]}));
    EXPECT(INSTEP_CODE_REFUSED, "[key, value]", instep_match_submit(match, JSON({"Shape": [1]})));
    EXPECT(INSTEP_CODE_REFUSED, "twice",
           instep_match_submit(match, JSON({"Shape": [[[0, 0], true], [[0, 0], true]]})));
    OK(instep_match_take_frame(match, frame, &view));
    REQUIRE(view.terrain.cells[5] == INSTEP_TONE_GROUND);
    REQUIRE(view.terrain.cells[2] == INSTEP_TONE_WATER);

    // The arrays are the frame's, and outlast the match.
    OK(instep_match_free(match));
    REQUIRE(view.count == 1 && view.ids[0] == 1 && view.values[0][0] == 1);
    OK(instep_frame_free(frame));
}

void test_replays(void) {
    InstepMatch *match;
    bool has_ticked;
    int32_t seat;
    OK(instep_match_start(JSON({"stepped": true, "record": "zoo.replay", "seat": 1}), &match));
    OK(instep_match_seat(match, &seat));
    REQUIRE(seat == 1);
    for (int tick = 0; tick < 5; tick++) {
        play(match, JSON({"Dig": 1}));
    }
    EXPECT(INSTEP_CODE_REFUSED, "only a replay", instep_match_seek(match, 1));
    EXPECT(INSTEP_CODE_REFUSED, "no team 256", instep_match_set_sight(match, 256));
    EXPECT(INSTEP_CODE_REFUSED, "a speed is", instep_match_set_speed(match, -1));
    OK(instep_match_set_speed(match, 2));
    OK(instep_match_set_paused(match, true));
    EXPECT(INSTEP_CODE_REFUSED, "paused", instep_match_step(match, &has_ticked));
    OK(instep_match_free(match));

    static uint8_t bytes[1 << 16];
    FILE *file = fopen("zoo.replay", "rb");
    REQUIRE(file);
    size_t length = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    OK(instep_verify(bytes, length, &answer));
    ANSWERED("\"tick\":5,\"verdict\":\"verified\"");
    OK(instep_verify(bytes, length - 1, &answer));
    ANSWERED("\"verdict\":\"truncated\"");
    bytes[length / 2] ^= 1;
    OK(instep_verify(bytes, length, &answer));
    ANSWERED("\"verdict\":\"corrupt\"");
    OK(instep_verify(NULL, 0, &answer));
    ANSWERED("\"verdict\":\"unreadable\"");
    EXPECT(INSTEP_CODE_REFUSED, "cannot be an array", instep_verify(bytes, SIZE_MAX, &answer));
    EXPECT(INSTEP_CODE_REFUSED, "absent.replay", instep_verify_file("absent.replay", &answer));
    // The check has put the siege's replay here.
    EXPECT(INSTEP_CODE_INCOMPATIBLE, "c.replay",
           instep_match_start(JSON({"replay": "c.replay"}), &match));

    OK(instep_match_start(JSON({"replay": "zoo.replay", "stepped": true}), &match));
    OK(instep_match_seek(match, 4));
    OK(instep_match_step(match, &has_ticked));
    OK(instep_match_report(match, &answer));
    ANSWERED("\"tick\":4");
    EXPECT(INSTEP_CODE_REFUSED, "no seat", instep_match_submit(match, JSON({"Dig": 1})));
    EXPECT(INSTEP_CODE_REFUSED, "no server", instep_match_drill(match));
    OK(instep_match_free(match));
}

void test_server(void) {
    InstepServer *server;
    InstepMatch *match;
    InstepStatus status;
    char ticket[512], options[600];
    OK(instep_server_start("{}", &server));
    OK(instep_server_tickets(server, &answer));
    REQUIRE(sscanf(answer.data, "[{\"seat\":0,\"ticket\":\"%511[^\"]", ticket) == 1);
    snprintf(options, sizeof options, JSON({"join": "%s"}), ticket);
    // On a busy machine, the first handshakes under valgrind can outlast a client's patience.
    for (int joins = 1;; joins++) {
        OK(instep_match_start(options, &match));
        UNTIL(status == INSTEP_STATUS_WAITING || status == INSTEP_STATUS_FAILED,
              OK(instep_match_status(match, &status)));
        if (status == INSTEP_STATUS_WAITING) {
            break;
        }
        OK(instep_match_report(match, &answer));
        REQUIRE(joins < 10 && strstr(answer.data, "\"cause\":\"unreachable\""));
        OK(instep_match_free(match));
    }
    OK(instep_server_status(server, &status));
    REQUIRE(status == INSTEP_STATUS_WAITING);
    EXPECT(INSTEP_CODE_REFUSED, "only the host", instep_match_set_paused(match, true));

    OK(instep_server_begin(server));
    OK(instep_server_submit(server, JSON({"Dig": 2})));
    UNTIL(strstr(answer.data, "\"ponds\":4"), OK(instep_server_state(server, "", &answer)));
    UNTIL(strstr(answer.data, "\"ponds\":4"), OK(instep_match_state(match, "", &answer)));
    OK(instep_server_set_speed(server, 2));
    OK(instep_server_set_paused(server, true));
    UNTIL(strstr(answer.data, "\"is_paused\":true"), OK(instep_server_report(server, &answer)));
    OK(instep_server_set_paused(server, false));

    EXPECT(INSTEP_CODE_REFUSED, "seat 1", instep_server_kick(server, 1, "nobody is there"));
    OK(instep_server_kick(server, 0, "time is up"));
    UNTIL(status == INSTEP_STATUS_FAILED, OK(instep_match_status(match, &status)));
    OK(instep_match_report(match, &answer));
    ANSWERED("time is up");
    OK(instep_server_end(server));
    UNTIL(status == INSTEP_STATUS_OVER, OK(instep_server_status(server, &status)));
    OK(instep_match_free(match));
    OK(instep_server_free(server));
}
