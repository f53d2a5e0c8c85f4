/* The command line. */
#ifndef CONFIG_H
#define CONFIG_H

#include <stdbool.h>
#include <stdint.h>

#include "port.h"

#define PORTS_MAX 8
#define STREAMS_MAX 16
#define SIZES_MAX 64

struct port_config {
	const char *device;
	uint32_t address;
	uint32_t gateway;
	unsigned int vlan; /* 0 for untagged frames */
};

struct stream_config {
	unsigned int from;
	unsigned int to;
	double pps;
	uint8_t dscp;
	unsigned int size_count;
	unsigned int sizes[SIZES_MAX]; /* sent in turn */
};

struct config {
	const struct backend *backend;
	unsigned int port_count;
	struct port_config ports[PORTS_MAX];
	unsigned int stream_count;
	struct stream_config streams[STREAMS_MAX];
	int64_t resolve_ns;
	int64_t warmup_ns;
	int64_t duration_ns;
	int64_t drain_ns;
	bool spin;
	const char *output;
};

/* Prints the cause and returns false on bad input. Keeps pointers into argv. */
bool config_parse(struct config *config, int argc, char **argv);

#endif
