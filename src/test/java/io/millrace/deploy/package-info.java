/** Checks the chart, the Compose file and the dashboard, as far as that can be done without a container engine. */
@NullMarked
package io.millrace.deploy;

import org.jspecify.annotations.NullMarked;
