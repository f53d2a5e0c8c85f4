/* One trial: resolve the gateways, open flows, warm up, measure, drain. */
#ifndef TRIAL_H
#define TRIAL_H

#include <pthread.h>
#include <stdatomic.h>

#include "config.h"
#include "fragments.h"
#include "meter.h"
#include "pacer.h"
#include "schedule.h"
#include "waiter.h"

struct device {
	struct port *port;
	struct reassembly reassemblies[REASSEMBLIES];
};

/* One tenant's station on one port. */
struct endpoint {
	unsigned int tenant;
	unsigned int port;
	uint16_t vlan;
	struct station self;
	struct station gateway, gateway6;
	bool resolved, resolved6;
	uint64_t requests;
};

/* One tenant's. Each tenant's streams follow those of the one before. */
struct stream {
	const struct stream_config *wanted;
	struct endpoint *from, *to;
	uint8_t number; /* among its tenant's */
	struct pacer pacer;
	uint64_t next_sequence;
	int64_t last_sent_ns;
	uint32_t flow;
	struct mapping *mappings; /* for each flow, of a stream that answers */
	uint32_t opened;
	unsigned int burst;
	uint64_t unanswered; /* frames sent since one last arrived, those of the warm-up too */
	unsigned int silent_watches;
	struct front front;
	struct schedule schedule;
	struct frame *frames; /* for each size */
	int64_t *poisson_offsets_ns;
	struct meter meter;
};

struct port_counts {
	uint64_t sent; /* with ARP and the warm-up, as a device's counters have them */
	uint64_t received;
	uint64_t corrupt;
	uint64_t foreign;
	uint64_t crossed; /* one tenant's, on another's VLAN */
};

/* A frame belongs to the interval that it was sent in. A short trial is one interval. */
struct interval {
	int64_t began_ns; /* monotonic, as are the trial's */
	int64_t ended_ns;
	struct port_counts ports[PORTS_MAX];
	struct tally tallies[];
};

struct trial {
	const struct config *config;
	struct waiter waiter;
	uint32_t tag; /* the first of SIGNATURE_TAGS */
	uint16_t datagram_id; /* of the last that was sent as fragments */
	bool measured; /* false when a gateway did not answer */
	int64_t ends_ns;
	int64_t watch_ns;
	struct device devices[PORTS_MAX];
	struct endpoint endpoints[TENANTS_MAX * PORTS_MAX]; /* each tenant's in a row */
	unsigned int stream_count;

	/* The second interval drains, then is written, then is spare. */
	struct interval *current;
	struct interval *draining;
	_Atomic(struct interval *) to_write;
	_Atomic(struct interval *) spare;
	int64_t review_ns;
	int64_t boundary_ns;

	FILE *out;
	_Atomic int64_t clock_offset_ns; /* the back end's clock less the monotonic one */
	pthread_t writer;
	bool writer_runs;
	atomic_bool writer_stops;
	atomic_bool write_failed;

	struct stream streams[];
};

static inline uint32_t
frame_tag(const struct trial *trial, unsigned int tenant)
{
	return trial->tag + tenant;
}

static inline uint32_t
opener_tag(const struct trial *trial, unsigned int tenant)
{
	return trial->tag + TENANTS_MAX + tenant;
}

/* Those that return bool or a pointer print the cause of a failure. All memory is taken in trial_open(). */

/* trial.c */
struct trial *trial_open(const struct config *config);
bool trial_run(struct trial *trial);
void trial_close(struct trial *trial);
/* Or until a frame may have come. */
void trial_idle_until(struct trial *trial, int64_t deadline_ns);

/* gateways.c */
bool gateways_resolve(struct trial *trial);
/* False for a frame that is neither ARP nor neighbour discovery. */
bool gateways_see(struct trial *trial, struct endpoint *endpoint, const struct received_frame *frame);

/* opening.c */
void opening_run(struct trial *trial);
/* For a frame with its tenant's opener_tag(). False if it opens nothing. */
bool opening_see(struct trial *trial, const struct endpoint *at, const struct signature *signature, const uint8_t *data);

/* sender.c */
/* From one endpoint to the other's address, by way of its gateway. */
struct flows sender_flows(const struct stream_config *wanted, const struct endpoint *from, const struct endpoint *to);
void sender_prepare(struct trial *trial);
void sender_begin(struct trial *trial, int64_t start_ns);
void sender_send(struct trial *trial, unsigned int stream, const struct slots *slots);
bool sender_send_one(struct trial *trial, const struct endpoint *from, const uint8_t *frame, uint32_t length);

/* receiver.c: reads from each port as much as the streams can send at once, and returns whether more may be waiting. */
bool receiver_poll(struct trial *trial);

/* watch.c */
bool watch_open(void);
/* Due at watch_ns. False when the trial is to end. It makes a system call only while nothing arrives. */
void watch_tell(const struct trial *trial, const char *word);
bool watch_review(struct trial *trial, int64_t now_ns);

/* intervals.c */
bool intervals_open(struct trial *trial);
void intervals_begin(struct trial *trial, int64_t began_ns);
/* Due at review_ns. It makes no system call. */
void intervals_review(struct trial *trial, int64_t now_ns);
bool interval_all_arrived(const struct trial *trial, const struct interval *interval);
bool intervals_finish(struct trial *trial);
void intervals_close(struct trial *trial);

/* result.c: one line of JSON for each interval. */
bool result_open(struct trial *trial);
bool result_write(struct trial *trial, const struct interval *interval, bool last);

#endif
