/*
 * Drives the tester's measuring core with numbers from standard input.
 *
 *   meter                        SEQUENCE DELAY_NS ...  prints the meter
 *   pacer PPS WARMUP_NS TOTAL_NS NOW_NS ...             prints what each wake-up sends
 *   build SIZE DSCP SEQUENCE SENT_NS                    prints a frame in hex
 *   parse                        HEX ...                prints each frame's verdict
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "frame.h"
#include "meter.h"
#include "pacer.h"

#define TAG 0x123456

static void
drive_meter(void)
{
	static struct meter meter;
	uint64_t sequence;
	int64_t delay_ns;

	while (scanf("%" SCNu64 " %" SCNd64, &sequence, &delay_ns) == 2)
		meter_add(&meter, sequence, delay_ns);
	fputs("{", stdout);
	meter_write(&meter, stdout);
	puts("}");
}

static void
drive_pacer(char **argv)
{
	struct pacer pacer;

	pacer_init(&pacer, atof(argv[0]), 0, atoll(argv[1]), atoll(argv[2]));
	fputs("{\"bursts\":[", stdout);
	for (int64_t now_ns, first = 1; scanf("%" SCNd64, &now_ns) == 1; first = 0) {
		fputs(first ? "\"" : ",\"", stdout);
		for (enum slot slot; (slot = pacer_take(&pacer, now_ns)) != SLOT_NONE;)
			putchar(slot == SLOT_WARMUP ? 'w' : 'm');
		putchar('"');
	}
	printf("],\"skipped\":%" PRIu64 ",\"done\":%d}\n", pacer.skipped, pacer_done(&pacer));
}

static void
drive_build(char **argv)
{
	static struct frame frame;
	const struct flow flow = { { { 2, 0, 0, 0, 0, 1 }, 0xc6120001 }, { { 2, 0, 0, 0, 0, 2 }, 0xc6120102 },
				   49184, (uint8_t)atoi(argv[1]) };

	frame_build(&frame, &flow, (unsigned int)atoi(argv[0]));
	frame_sign(&frame, &(struct signature){ TAG, 0, true, 1, 2 });
	frame_sign(&frame, &(struct signature){ TAG, 1, false, (uint64_t)atoll(argv[2]), atoll(argv[3]) });
	putchar('"');
	for (uint32_t i = 0; i < frame.length; i++)
		printf("%02x", frame.data[i]);
	puts("\"");
}

static void
drive_parse(void)
{
	static const char *const verdicts[] = { "signed", "foreign", "corrupt" };
	static char hex[4096];

	putchar('[');
	for (int first = 1; scanf("%4095s", hex) == 1; first = 0) {
		uint32_t length = (uint32_t)strlen(hex) / 2;
		uint8_t *data = malloc(length); /* exactly, so that the sanitizer sees any overrun */
		struct parsed_frame parsed = { 0 };

		for (uint32_t i = 0; i < length; i++)
			sscanf(hex + 2 * i, "%2hhx", &data[i]);

		enum frame_verdict verdict = frame_parse(data, length, TAG, &parsed);

		printf("%s[\"%s\",%" PRIu64 ",%" PRId64 "]", first ? "" : ",", verdicts[verdict],
		       parsed.signature.sequence, parsed.signature.sent_ns);
		free(data);
	}
	puts("]");
}

int
main(int argc, char **argv)
{
	if (argc == 2 && strcmp(argv[1], "meter") == 0)
		drive_meter();
	else if (argc == 5 && strcmp(argv[1], "pacer") == 0)
		drive_pacer(argv + 2);
	else if (argc == 6 && strcmp(argv[1], "build") == 0)
		drive_build(argv + 2);
	else if (argc == 2 && strcmp(argv[1], "parse") == 0)
		drive_parse();
	else
		return 2;
	return 0;
}
