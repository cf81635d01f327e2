/** The pages of pipelines that run: health, commands, verification, notifications, look-up and tail. */
@NullMarked
package io.millrace.ui.running;

import org.jspecify.annotations.NullMarked;
