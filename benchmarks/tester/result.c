#include "result.h"

#include <inttypes.h>
#include <limits.h>

static const char *
json_bool(bool value)
{
	return value ? "true" : "false";
}

static void
write_endpoint(const struct endpoint *endpoint, FILE *out)
{
	fprintf(out, "{\"resolved\":%s,\"arp_requests\":%" PRIu64 ",\"dropped\":%" PRIu64
		",\"corrupt\":%" PRIu64 ",\"foreign\":%" PRIu64 "}", json_bool(endpoint->resolved),
		endpoint->arp_requests, endpoint->dropped, endpoint->corrupt, endpoint->foreign);
}

static void
write_stream(const struct stream *stream, FILE *out)
{
	fprintf(out, "{\"slots\":%" PRIu64 ",\"skipped\":%" PRIu64 ",\"send_failures\":%" PRIu64
		",\"sent\":%" PRIu64 ",\"remarked\":%" PRIu64 ",",
		stream->pacer.end - stream->pacer.first_measured, stream->pacer.skipped,
		stream->send_failures, stream->sent, stream->remarked);
	if (stream->meter.received > 0)
		fprintf(out, "\"hops\":[%d,%d],", FRAME_TTL - stream->ttl_max, FRAME_TTL - stream->ttl_min);
	else
		fputs("\"hops\":null,", out);
	meter_write(&stream->meter, out);
	fputc('}', out);
}

static bool
write_trial(const struct trial *trial, FILE *out)
{
	const struct config *config = trial->config;

	fprintf(out, "{\"backend\":\"%s\",\"clock\":\"%s\",\"measured\":%s,\"started_unix_ns\":%" PRId64
		",\"clock_step_ns\":%" PRId64 ",\"ports\":[", config->backend->name,
		config->backend->clock, json_bool(trial->measured), trial->started_unix_ns,
		trial->clock_step_ns);
	for (unsigned int i = 0; i < config->port_count; i++) {
		fputs(i ? "," : "", out);
		write_endpoint(&trial->endpoints[i], out);
	}
	fputs("],\"streams\":[", out);
	for (unsigned int i = 0; i < config->stream_count; i++) {
		fputs(i ? "," : "", out);
		write_stream(&trial->streams[i], out);
	}
	fputs("]}\n", out);
	return fflush(out) == 0 && !ferror(out);
}

static bool
write_file(const struct trial *trial, const char *path)
{
	char partial[PATH_MAX + sizeof(".partial")];

	snprintf(partial, sizeof(partial), "%s.partial", path);

	FILE *out = fopen(partial, "w");

	if (out == NULL)
		return false;

	bool written = write_trial(trial, out);

	return fclose(out) == 0 && written && rename(partial, path) == 0;
}

bool
result_save(const struct trial *trial, const char *path)
{
	if (path ? write_file(trial, path) : write_trial(trial, stdout))
		return true;
	perror(path ? path : "standard output");
	return false;
}
