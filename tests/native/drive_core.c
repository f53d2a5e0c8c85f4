/*
 * Drives the tester's measuring core with numbers from standard input.
 *
 *   meter                        SEQUENCE DELAY_NS COUNT ...  prints the tally
 *   pacer PPS WARMUP_NS TOTAL_NS [OFFSET_NS...]  NOW_NS ...   prints what each wake-up sends
 *   build SIZE DSCP SEQUENCE SENT_NS FLOW SPREAD IP           prints a frame in hex
 *   parse                        HEX ...                      prints each frame's verdict
 *   due PPS                      SLOT COUNT ARRIVED_NS ...    sends them all, then prints their delays from due
 *   outages                      SEQUENCE COUNT ...           frames of 1 ms each; prints the outages
 *   poisson PPS DURATION_NS SEED                              prints when each frame is due
 *   many FRAMES                                               meters that many, and prints the tally
 *
 * With no argument it reads pairs of lines, a command and its input, and ends each answer with a line "end".
 * That saves starting the sanitizers for each example.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "frame.h"
#include "meter.h"
#include "schedule.h"

#define TAG 0x123456

static struct meter meter;
static struct tally tally;

static void
drive_meter(void)
{
	struct arrivals next = { 0 };

	while (scanf("%" SCNu64 " %" SCNd64 " %u", &next.first.sequence, &next.first.delay_ns, &next.count) == 3) {
		next.first.sent_ns = (int64_t)next.first.sequence % 1000000 * 1000000;
		meter_add(&meter, &tally, &next);
	}
	tally_write(&tally, 0, stdout);
}

/* Paces and meters them in bursts of 64, but for one that is lost. */
static void
drive_many(uint64_t frames)
{
	struct pacer pacer;

	pacer_init(&pacer, (struct pacing){ .pps = 1e9 }, 0, 0, (int64_t)frames);
	for (int64_t now_ns = 63; pacer_due_ns(&pacer) != INT64_MAX; now_ns += 64) {
		struct slots slots = pacer_take(&pacer, now_ns, 64);

		if (slots.first != UINT64_C(1) << 32)
			meter_add(&meter, &tally, &(struct arrivals){ { slots.first, now_ns, 5000 }, slots.count, 64, false });
		tally.sent += slots.count;
	}
	tally_write(&tally, 0, stdout);
}

static void
drive_pacer(char **argv)
{
	struct pacer pacer;
	int64_t offsets_ns[64];
	uint32_t count = 0;
	uint64_t skipped = 0;

	for (; count < 64 && argv[3 + count] != NULL; count++)
		offsets_ns[count] = atoll(argv[3 + count]);
	pacer_init(&pacer, (struct pacing){ atof(argv[0]), count ? offsets_ns : NULL, count }, 0, atoll(argv[1]), atoll(argv[2]));
	fputs("{\"bursts\":[", stdout);
	for (int64_t now_ns, first = 1; scanf("%" SCNd64, &now_ns) == 1; first = 0) {
		fputs(first ? "\"" : ",\"", stdout);
		while (pacer_due_ns(&pacer) <= now_ns) {
			struct slots slots = pacer_take(&pacer, now_ns, 3);

			skipped += slots.skipped;
			printf("%.*s", (int)slots.count, slots.warmup ? "www" : "mmm");
			if (slots.count == 0)
				break;
		}
		putchar('"');
	}
	printf("],\"skipped\":%" PRIu64 ",\"done\":%d}\n", skipped, pacer_due_ns(&pacer) == INT64_MAX);
}

static void
drive_due(double pps)
{
	static struct schedule schedule;
	static struct { uint64_t sequence, count; int64_t arrived_ns; } bursts[8192];
	struct pacer pacer;
	uint64_t slot, sequence = 0;
	unsigned int count = 0;

	pacer_init(&pacer, (struct pacing){ .pps = pps }, 0, 0, INT64_C(1) << 40);
	schedule_init(&schedule, &pacer);
	for (; scanf("%" SCNu64 " %" SCNu64 " %" SCNd64, &slot, &bursts[count].count, &bursts[count].arrived_ns) == 3; count++) {
		schedule_note(&schedule, bursts[count].sequence = sequence, slot);
		sequence += bursts[count].count;
	}
	for (unsigned int i = 0; i < count; i++)
		schedule_time(&schedule, bursts[i].sequence, bursts[i].count, bursts[i].arrived_ns, &tally.due_latency);
	histogram_write(&tally.due_latency, stdout);
}

static void
drive_outages(void)
{
	struct front front = { 0, -1000000 };

	for (uint64_t sequence, count; scanf("%" SCNu64 " %" SCNu64, &sequence, &count) == 2;)
		outages_see(&tally.outages, &front, sequence, count, (int64_t)sequence * 1000000);
	outages_write(&tally.outages, 0, stdout);
}

static void
drive_poisson(char **argv)
{
	static int64_t offsets_ns[POISSON_CYCLE_MAX];
	struct pacer pacer;

	pacer_init(&pacer, pacing_poisson(atof(argv[0]), atoll(argv[1]), (uint32_t)atoi(argv[2]), offsets_ns), 0, 0,
		   atoll(argv[1]));
	for (uint64_t slot = 0; slot < pacer.end; slot++)
		printf("%c%" PRId64, slot ? ',' : '[', pacer_slot_ns(&pacer, slot));
	puts("]");
}

static void
drive_build(char **argv)
{
	static uint8_t data[FRAME_SIZE_MAX];
	struct frame frame;
	const struct flows flows = { { { 2, 0, 0, 0, 0, 1 }, 0xc6120001, { 0x20, 1, 0, 2, [15] = 1 } },
				   { { 2, 0, 0, 0, 0, 2 }, 0xc6120102, { 0x20, 1, 0, 2, [6] = 0xff, [15] = 2 } },
				   49184, 49184, (uint8_t)atoi(argv[1]), atoi(argv[6]) == 6, atoi(argv[5]) };

	frame_build(&frame, &flows, (unsigned int)atoi(argv[0]));
	memset(data, 0x5a, sizeof(data));
	frame_copy(data, &frame);
	frame_sign(data, &frame, (uint32_t)atoi(argv[4]),
		   &(struct signature){ TAG, 1, false, (uint64_t)atoll(argv[2]), atoll(argv[3]) });
	putchar('"');
	for (uint32_t i = 0; i < frame.length; i++)
		printf("%02x", data[i]);
	puts("\"");
}

static void
drive_parse(void)
{
	static const char *const verdicts[] = { "signed", "foreign", "corrupt" };
	static char hex[20000];

	putchar('[');
	for (int first = 1; scanf("%19999s", hex) == 1; first = 0) {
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

static int
drive(int argc, char **argv)
{
	if (argc == 2 && strcmp(argv[1], "meter") == 0)
		drive_meter();
	else if (argc >= 5 && strcmp(argv[1], "pacer") == 0)
		drive_pacer(argv + 2);
	else if (argc == 3 && strcmp(argv[1], "due") == 0)
		drive_due(atof(argv[2]));
	else if (argc == 2 && strcmp(argv[1], "outages") == 0)
		drive_outages();
	else if (argc == 5 && strcmp(argv[1], "poisson") == 0)
		drive_poisson(argv + 2);
	else if (argc == 9 && strcmp(argv[1], "build") == 0)
		drive_build(argv + 2);
	else if (argc == 2 && strcmp(argv[1], "parse") == 0)
		drive_parse();
	else if (argc == 3 && strcmp(argv[1], "many") == 0)
		drive_many((uint64_t)atoll(argv[2]));
	else
		return 2;
	return 0;
}

int
main(int argc, char **argv)
{
	FILE *requests = stdin;
	char *command = NULL, *input = NULL;
	size_t command_size = 0, input_size = 0;

	if (argc > 1)
		return drive(argc, argv);
	while (getline(&command, &command_size, requests) > 0 && getline(&input, &input_size, requests) > 0) {
		char *words[80] = { argv[0], strtok(command, " \n") };
		int count = 1;

		while (words[count] != NULL && count < 78)
			words[++count] = strtok(NULL, " \n");
		memset(&meter, 0, sizeof(meter));
		memset(&tally, 0, sizeof(tally));
		stdin = fmemopen(input, strlen(input), "r");
		alarm(30);
		if (stdin == NULL || drive(count, words) != 0)
			return 2;
		alarm(0);
		fclose(stdin);
		puts("\nend");
		fflush(stdout);
	}
	return 0;
}
