/** What the user configured: pipelines, agents, entities and their settings. */
@NullMarked
package io.millrace.model.pipeline;

import org.jspecify.annotations.NullMarked;
