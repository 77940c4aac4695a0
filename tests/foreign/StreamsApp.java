import java.util.Map;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.connect.json.JsonDeserializer;
import org.apache.kafka.connect.json.JsonSerializer;
import org.apache.kafka.streams.*;
import org.apache.kafka.streams.errors.LogAndContinueExceptionHandler;
import org.apache.kafka.streams.kstream.Consumed;

/** A stream that parses JSON, and dead-letters what fails. Arguments: broker, topic, dead letters. */
public class StreamsApp {
  public static void main(String[] args) {
    var builder = new StreamsBuilder();
    var json = Serdes.serdeFrom(new JsonSerializer(), new JsonDeserializer());
    builder.stream(args[1], Consumed.with(Serdes.ByteArray(), json)).foreach((key, value) -> {});
    var settings =
        Map.of(
            "bootstrap.servers", args[0],
            "application.id", args[1],
            "state.dir", "state",
            "errors.dead.letter.queue.topic.name", args[2],
            "deserialization.exception.handler", LogAndContinueExceptionHandler.class.getName());
    new KafkaStreams(builder.build(), new StreamsConfig(settings)).start();
  }
}
