package io.millrace.ui.setup;

import io.millrace.model.problem.Finding;
import io.millrace.model.problem.Fix;
import java.util.Comparator;
import java.util.List;

/** A preflight's findings, the worst first. */
record Checklist(List<Item> items, int more, String tone, String summary) {
    private static final int MOST_SHOWN = 30;
    private static final List<Finding.Outcome> ORDER = List.of(
            Finding.Outcome.FAILED, Finding.Outcome.WARNING, Finding.Outcome.NOT_CHECKED, Finding.Outcome.PASSED);

    /** @param verdict the tone in words, for those who do not see it */
    record Item(String tone, String verdict, String message, Fix fix) {
        static Item of(Finding finding) {
            Fix fix = finding.fix();
            return switch (finding.outcome()) {
                case PASSED -> new Item("ok", "Passed", finding.message(), fix);
                case WARNING -> new Item("warn", "Warning", finding.message(), fix);
                case NOT_CHECKED -> new Item("neutral", "Not checked", finding.message(), fix);
                case FAILED -> new Item("bad", "Failed", finding.message(), fix);
            };
        }
    }

    static Checklist of(List<Finding> findings) {
        long failed = count(findings, Finding.Outcome.FAILED);
        long warned = count(findings, Finding.Outcome.WARNING);
        long passed = count(findings, Finding.Outcome.PASSED);
        return new Checklist(
                findings.stream()
                        .sorted(Comparator.comparingInt(finding -> ORDER.indexOf(finding.outcome())))
                        .limit(MOST_SHOWN)
                        .map(Item::of)
                        .toList(),
                Math.max(0, findings.size() - MOST_SHOWN),
                failed > 0 ? "bad" : warned > 0 ? "warn" : "ok",
                (failed > 0 ? failed + " failed" : passed + " passed")
                        + (warned > 0 ? ", " + warned + (warned == 1 ? " warning" : " warnings") : ""));
    }

    private static long count(List<Finding> findings, Finding.Outcome outcome) {
        return findings.stream().filter(finding -> finding.outcome() == outcome).count();
    }
}
