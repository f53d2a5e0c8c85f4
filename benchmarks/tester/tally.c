#include "tally.h"

#include <inttypes.h>
#include <math.h>

#include "frame.h"

static void
close_span(struct timed_frame worst[WORST_FRAMES + 1])
{
	for (unsigned int i = WORST_FRAMES; i > 0 && worst[i].delay_ns > worst[i - 1].delay_ns; i--) {
		struct timed_frame milder = worst[i - 1];

		worst[i - 1] = worst[i];
		worst[i] = milder;
	}
	worst[WORST_FRAMES] = (struct timed_frame){ 0 };
}

void
tally_rank(struct ranking *ranking, const struct timed_frame *frame)
{
	if (frame->sent_ns >= ranking->span_ends_ns) {
		close_span(ranking->worst);
		ranking->span_ends_ns = (int64_t)((uint64_t)frame->sent_ns + WORST_SPAN_NS);
	}
	if (frame->delay_ns > ranking->worst[WORST_FRAMES].delay_ns)
		ranking->worst[WORST_FRAMES] = *frame;
}

static void
write_ranking(const char *name, const struct ranking *ranking, int64_t unix_offset_ns, FILE *out)
{
	struct timed_frame worst[WORST_FRAMES + 1];

	memcpy(worst, ranking->worst, sizeof(worst));
	close_span(worst);
	fprintf(out, ",\"%s\":[", name);
	for (unsigned int i = 0; i < WORST_FRAMES && worst[i].delay_ns > 0; i++)
		fprintf(out, "%s{\"sequence\":%" PRIu64 ",\"sent_unix_ns\":%" PRIu64 ",\"delay_ns\":%" PRId64 "}",
			i ? "," : "", worst[i].sequence, (uint64_t)worst[i].sent_ns + (uint64_t)unix_offset_ns,
			worst[i].delay_ns);
	fputc(']', out);
}

static void
write_histogram(const char *name, const struct histogram *histogram, FILE *out)
{
	fprintf(out, ",\"%s\":", name);
	histogram_write(histogram, out);
}

void
tally_write(const struct tally *tally, int64_t unix_offset_ns, FILE *out)
{
	fprintf(out, "{\"slots\":%" PRIu64 ",\"skipped\":%" PRIu64 ",\"send_failures\":%" PRIu64 ",\"sent\":%" PRIu64
		",\"received\":%" PRIu64 ",\"duplicates\":%" PRIu64 ",\"reordered\":%" PRIu64 ",\"too_late\":%" PRIu64
		",\"negative_delays\":%" PRIu64 ",\"remarked\":%" PRIu64,
		tally->skipped + tally->send_failures + tally->sent, tally->skipped, tally->send_failures,
		tally->sent, tally->received, tally->duplicates, tally->reordered, tally->too_late,
		tally->negative_delays, tally->remarked);
	fprintf(out, ",\"arrival_span_ns\":%" PRId64, tally->last_arrival_ns - tally->first_arrival_ns);
	if (tally->received > 0)
		fprintf(out, ",\"hops\":[%d,%d]", FRAME_TTL - tally->ttl_max, FRAME_TTL - tally->ttl_min);
	else
		fputs(",\"hops\":null", out);
	if (tally->jitter.count > 0)
		fprintf(out, ",\"rtp_jitter\":{\"mean_ns\":%.3f,\"max_ns\":%.3f}",
			ldexp((double)tally->rtp_jitter_sum / (double)tally->jitter.count, -RTP_FRACTION_BITS),
			ldexp((double)tally->rtp_jitter_max, -RTP_FRACTION_BITS));
	write_ranking("worst", &tally->worst, unix_offset_ns, out);
	write_ranking("held", &tally->held, unix_offset_ns, out);
	fputs(",\"outages\":", out);
	outages_write(&tally->outages, unix_offset_ns, out);
	write_histogram("send_gap", &tally->send_gap, out);
	write_histogram("latency", &tally->latency, out);
	write_histogram("due_latency", &tally->due_latency, out);
	write_histogram("jitter", &tally->jitter, out);
	write_histogram("ipdv_rises", &tally->ipdv_rises, out);
	write_histogram("ipdv_falls", &tally->ipdv_falls, out);
	fputc('}', out);
}
