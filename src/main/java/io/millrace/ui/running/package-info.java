/** The pages of running pipelines: health, commands, verification, notifications, row look-up and stream tail. */
@NullMarked
package io.millrace.ui.running;

import org.jspecify.annotations.NullMarked;
