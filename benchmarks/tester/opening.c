/*
 * Opening a stream's flows from its far end, through a firewall or a NAT, and learning where each can be answered.
 * An opener is a signed frame with a tag of its own. Its sequence number is its flow.
 */
#include "trial.h"

#define BATCH 16 /* so few that a shaper's queue holds them */
#define BATCH_WAIT_NS (50 * MILLISECOND)

static bool
send_opener(struct trial *trial, const struct stream *stream, uint32_t flow)
{
	const struct signature signature = { opener_tag(trial, stream->to->tenant), stream->number, false, flow, 0 };
	struct flows ends = sender_flows(stream->wanted, stream->to, stream->from);
	struct frame frame;
	uint8_t data[FRAME6_SIZE_MIN];

	ends.destination_port -= flow;
	frame_build(&frame, &ends, ends.ipv6 ? FRAME6_SIZE_MIN : FRAME_SIZE_MIN);
	frame_copy(data, &frame);
	frame_sign(data, &frame, 0, &signature);
	return sender_send_one(trial, stream->to, data, frame.length);
}

bool
opening_see(struct trial *trial, const struct endpoint *at, const struct signature *signature, const uint8_t *data)
{
	if (signature->stream >= trial->config->stream_count)
		return false;

	struct stream *stream = &trial->streams[at->tenant * trial->config->stream_count + signature->stream];

	if (!stream->wanted->answers || stream->from != at || signature->sequence >= stream->wanted->flows)
		return false;

	struct mapping *mapping = &stream->mappings[signature->sequence];

	stream->opened += mapping->address == 0;
	*mapping = frame_source(data);
	return true;
}

/* It gives up when none has opened for as long as a gateway may take. The frames of the others are then lost. */
static void
open_stream(struct trial *trial, struct stream *stream)
{
	const uint32_t flows = stream->wanted->flows;
	int64_t give_up_ns = monotonic_ns() + trial->config->resolve_ns;

	for (uint32_t flow = 0; stream->opened < flows && monotonic_ns() < give_up_ns;) {
		const uint32_t before = stream->opened;
		const int64_t deadline_ns = monotonic_ns() + BATCH_WAIT_NS;
		uint32_t sent = 0;

		for (uint32_t seen = 0; seen < flows && sent < BATCH; seen++, flow = (flow + 1) % flows)
			sent += stream->mappings[flow].address == 0 && send_opener(trial, stream, flow);
		do {
			trial_idle_until(trial, deadline_ns);
			receiver_poll(trial);
		} while ((sent == 0 || stream->opened < before + sent) && monotonic_ns() < deadline_ns);
		if (stream->opened > before)
			give_up_ns = monotonic_ns() + trial->config->resolve_ns;
	}
}

void
opening_run(struct trial *trial)
{
	for (unsigned int i = 0; i < trial->stream_count; i++)
		if (trial->streams[i].wanted->answers)
			open_stream(trial, &trial->streams[i]);
}
