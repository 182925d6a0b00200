// Plays a scripted match, and prints each tick's hash. Arguments: SCRIPT. It records c.replay.

#include "../examples/sample.h"

int main(int count, char **arguments) {
    static char line[4096], json[1 << 16], word[64];
    InstepBuffer answer = {.data = json, .capacity = sizeof json};
    FILE *script = count == 2 ? fopen(arguments[1], "r") : NULL;
    if (!script || !fgets(line, sizeof line, script)) {
        fputs("usage: scripted SCRIPT\n", stderr);
        return 2;
    }
    InstepMatch *match;
    snprintf(json, sizeof json, "{\"record\": \"c.replay\", %s", line + 1);
    check(instep_match_start(json, &match));

    bool has_line = fgets(line, sizeof line, script), has_ticked;
    for (int tick = 0;; tick++) {
        for (; has_line && atoi(line) == tick; has_line = fgets(line, sizeof line, script)) {
            check(instep_match_submit(match, strchr(line, ' ')));
        }
        check(instep_match_step(match, &has_ticked));
        if (!has_ticked) {
            break;
        }
        check(instep_match_state(match, "{}", &answer));
        printf("%d %s\n", tick + 1, text_at(json, "hash", &word));
    }
    check(instep_match_free(match));
    return fclose(script);
}
