package io.millrace.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.millrace.journal.JournalFuzzing;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.redis.connection.ReplyFuzzing;
import io.millrace.redis.format.TemplateFuzzing;
import io.millrace.service.credentials.ConnectionStringFuzzing;
import io.millrace.source.mysql.binlog.BinlogFuzzing;
import io.millrace.source.postgres.log.PgOutputFuzzing;
import io.millrace.source.postgres.value.LiteralFuzzing;
import io.millrace.transform.ExpressionFuzzing;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** The parsers that are written by hand, each with its corpus, and the rule that all of them must keep. */
enum Fuzzer {
    PGOUTPUT(PgOutputFuzzing::messages),
    COPY_TEXT(LiteralFuzzing::copyLine),
    ARRAY(LiteralFuzzing::arrayOrHstore),
    BINLOG(BinlogFuzzing::events),
    BINARY_JSON(BinlogFuzzing::binaryJson),
    DDL(BinlogFuzzing::statement),
    RESP(ReplyFuzzing::replies),
    JOURNAL(JournalFuzzing::frames),
    TEMPLATE(TemplateFuzzing::template),
    EXPRESSION(ExpressionFuzzing::expression),
    CONNECTION_STRING(ConnectionStringFuzzing::connectionString);

    static final int LONGEST_INPUT = 4096;

    /** This counts garbage too, so it bounds the work as well as the heap, without a clock. */
    private static final long MOST_ALLOCATED = 128 << 20;

    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    @SuppressWarnings("ImmutableEnumChecker") // Each is a reference to a static method.
    private final Target target;

    /** Feeds one input to a parser, and asserts whatever must hold for the value that it gives. */
    @FunctionalInterface
    private interface Target {
        void parse(byte[] input) throws Exception;
    }

    enum Outcome {
        VALUE,
        PROBLEM
    }

    /** One line of a corpus. */
    record Entry(Outcome outcome, byte[] input) {}

    Fuzzer(Target target) {
        this.target = target;
    }

    static Fuzzer named(String name) {
        return valueOf(name.strip().toUpperCase(Locale.ROOT).replace('-', '_'));
    }

    /** Any other exception, and any input that costs too much, is a finding. */
    Outcome run(byte[] input) throws Exception {
        long before = THREADS.getCurrentThreadAllocatedBytes();
        Outcome outcome = Outcome.VALUE;
        try {
            target.parse(input.clone());
        } catch (ProblemException refusal) {
            if (refusal.problem().code() == Problem.Code.INTERNAL) {
                throw refusal;
            }
            outcome = Outcome.PROBLEM;
        }
        assertThat(THREADS.getCurrentThreadAllocatedBytes() - before)
                .as("bytes allocated")
                .isLessThan(MOST_ALLOCATED);
        return outcome;
    }

    List<Entry> corpus() throws IOException {
        Path file = Path.of("src/test/resources/fuzz", this + ".txt");
        return Files.readAllLines(file, UTF_8).stream()
                .filter(line -> !line.isBlank() && !line.startsWith("#"))
                .map(line -> line.split(" ", 2))
                .map(parts -> new Entry(Outcome.valueOf(parts[0].toUpperCase(Locale.ROOT)), unescape(parts[1])))
                .toList();
    }

    /** Spells an input as a corpus does: printable ASCII as it is, and any other byte or a '%' as %XX. */
    static String escape(byte[] input) {
        StringBuilder text = new StringBuilder();
        for (byte next : input) {
            text.append(
                    next >= ' ' && next <= '~' && next != '%' ? String.valueOf((char) next) : "%%%02X".formatted(next));
        }
        return text.toString();
    }

    private static byte[] unescape(String text) {
        return URLDecoder.decode(text.replace("+", "%2B"), ISO_8859_1).getBytes(ISO_8859_1);
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
