package io.millrace.store;

/** Says which pipelines this replica runs. Each runs on one replica at a time, and a single service owns them all. */
public interface Ownership {
    /**
     * Whether this replica owns the pipeline now. It does no I/O. The answer can change at any moment, so what must happen
     * only once also needs a conditional write to the store.
     */
    boolean owns(String pipelineId);
}
