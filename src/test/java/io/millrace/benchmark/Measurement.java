package io.millrace.benchmark;

/**
 * In seconds.
 *
 * @param firstToLast from the first row in Redis to the last
 * @param startToLast from the start command, or from the launch of the process, to the last row
 * @param writerCpu of the process that writes to Redis, from the first row to the last; NaN if unknown
 * @param redisCpu over the same time
 * @param commandsPerSecond that Redis ran over the same time
 */
record Measurement(
        double firstToLast, double startToLast, double writerCpu, double redisCpu, double commandsPerSecond) {}
