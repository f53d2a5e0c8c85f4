/* One trial: resolve the gateways, warm up, measure, drain. */
#ifndef TRIAL_H
#define TRIAL_H

#include "config.h"
#include "frame.h"
#include "meter.h"
#include "pacer.h"
#include "waiter.h"

struct endpoint {
	struct port *port;
	struct station self;
	struct station gateway;
	bool resolved;
	uint64_t arp_requests;
	uint64_t dropped; /* by our own receiver */
	uint64_t corrupt;
	uint64_t foreign;
};

struct stream {
	struct pacer pacer;
	uint64_t offered; /* warm-up frames too */
	uint64_t sent;
	uint64_t send_failures;
	uint64_t remarked; /* arrived with another DSCP */
	uint8_t ttl_min;
	uint8_t ttl_max;
	struct frame frames[SIZES_MAX];
	struct meter meter;
};

struct trial {
	const struct config *config;
	struct waiter waiter;
	uint32_t tag;
	bool measured; /* false when a gateway did not answer */
	int64_t started_unix_ns; /* of the measured window */
	int64_t clock_step_ns; /* how far the back end's clock jumped meanwhile */
	struct endpoint endpoints[PORTS_MAX];
	struct stream streams[];
};

/* These print the cause of a failure. All memory is taken in trial_open(). */
struct trial *trial_open(const struct config *config);
bool trial_run(struct trial *trial);
void trial_close(struct trial *trial);

#endif
